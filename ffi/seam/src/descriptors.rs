//! Which descriptors are ours. Any thread, and a signal handler, may look one up without a lock.

use std::os::fd::RawFd;
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Once, OnceLock};

use crate::link::Link;

const PAGE: usize = 1024;

type Page = OnceLock<Box<[AtomicPtr<Link>; PAGE]>>;

/// By descriptor. An entry is written, and followed, only by the thread that owns the descriptor,
/// or in a fork child. Release and Acquire order it against that number's earlier owner.
static PAGES: [Page; 1024] = [const { OnceLock::new() }; 1024];

fn place(descriptor: RawFd) -> Option<(&'static Page, usize)> {
    let number = usize::try_from(descriptor).ok()?;
    Some((PAGES.get(number / PAGE)?, number % PAGE))
}

/// `None` for a descriptor of 2^20 or more. The entry must be removed before the link is freed, and
/// before the descriptor is closed.
pub(crate) fn insert(descriptor: RawFd, link: &Link) -> Option<()> {
    static WATCH_FORKS: Once = Once::new();
    // SAFETY: the library is never unloaded.
    WATCH_FORKS.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(enter_child)) });

    let (page, at) = place(descriptor)?;
    let page = page.get_or_init(|| Box::new([const { AtomicPtr::new(ptr::null_mut()) }; PAGE]));
    page[at].store(ptr::from_ref(link).cast_mut(), Release);
    Some(())
}

fn entry(descriptor: RawFd) -> Option<&'static AtomicPtr<Link>> {
    place(descriptor).and_then(|(page, at)| Some(&page.get()?[at]))
}

/// Whether a descriptor is a pooled connection's.
pub fn has(descriptor: RawFd) -> bool {
    entry(descriptor).is_some_and(|entry| !entry.load(Acquire).is_null())
}

pub(crate) fn remove(descriptor: RawFd) {
    entry(descriptor).inspect(|entry| entry.store(ptr::null_mut(), Release));
}

/// # Safety
/// The calling thread must own `descriptor`, and use the link only while that stays open.
pub(crate) unsafe fn find<'a>(descriptor: RawFd) -> Option<&'a Link> {
    // SAFETY: an entry is removed before its link is freed.
    unsafe { entry(descriptor)?.load(Acquire).as_ref() }
}

/// A child must neither use its parent's keys, nor keep them.
extern "C" fn enter_child() {
    for entry in PAGES.iter().filter_map(OnceLock::get).flat_map(|page| page.iter()) {
        // SAFETY: as in `find`. The link's own thread is this one, or does not exist here.
        if let Some(link) = unsafe { entry.load(Acquire).as_ref() } {
            link.enter_child();
        }
    }
}
