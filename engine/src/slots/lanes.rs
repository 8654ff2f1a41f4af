//! A pool's lanes, which other threads walk to steal slots and to request chores.

use std::ptr::{self, NonNull};

use super::lane::Lane;
use crate::sync::{SegmentedVec, thread};
use crate::sys::{AtomicPtr, Guard, SeqCst};

/// A lane is freed through the epoch collector, since a thief may be in it when its thread exits.
#[derive(Default)]
pub(crate) struct Lanes(SegmentedVec<AtomicPtr<Lane>>);

impl Lanes {
    /// Publishes a lane at the lowest free index.
    pub(super) fn add(&self, make: impl Fn(u32) -> Lane) -> NonNull<Lane> {
        for index in 0.. {
            let entry = self.0.get(index);
            if entry.load(SeqCst).is_null() {
                let lane = NonNull::from(Box::leak(Box::new(make(index))));
                match entry.compare_exchange(ptr::null_mut(), lane.as_ptr(), SeqCst, SeqCst) {
                    Ok(_) => return lane,
                    // SAFETY: another thread took the index, so this lane was never shared.
                    Err(_) => drop(unsafe { Box::from_raw(lane.as_ptr()) }),
                }
            }
        }
        unreachable!("the kernel allows fewer threads than the table has room for")
    }

    /// Unpublishes a lane, and frees it once no thread can be in it.
    ///
    /// # Safety
    /// Only the lane's owner may call this, once, and it must not use the lane afterwards.
    pub(super) unsafe fn remove(&self, index: u32) {
        let guard = thread::pin_epoch();
        let lane = self.0.get(index).swap(ptr::null_mut(), SeqCst);
        // SAFETY: the lane came from a `Box`, and only threads that are epoch-pinned now can see
        // it.
        unsafe { guard.defer_unchecked(move || drop(Box::from_raw(lane))) };
        guard.flush();
    }

    /// Runs `body` on the lane with this index, if there is one.
    pub fn with<R>(&self, index: u32, body: impl FnOnce(&Lane) -> R) -> Option<R> {
        read(self.0.get(index), &thread::pin_epoch()).map(body)
    }

    /// Runs `body` on each lane, up to the first for which it gives a result.
    #[inline]
    pub fn find_map<R>(&self, body: impl FnMut(&Lane) -> Option<R>) -> Option<R> {
        let guard = thread::pin_epoch();
        self.0.iter().filter_map(|entry| read(entry, &guard)).find_map(body)
    }

    pub fn any(&self, test: impl Fn(&Lane) -> bool) -> bool {
        self.find_map(|lane| test(lane).then_some(())).is_some()
    }

    pub fn for_each(&self, body: impl FnMut(&Lane)) {
        let guard = thread::pin_epoch();
        self.0.iter().filter_map(|entry| read(entry, &guard)).for_each(body);
    }

    pub(super) fn bytes(&self) -> usize {
        let mut bytes = self.0.bytes();
        self.for_each(|lane| bytes += size_of::<Lane>() + lane.idle.bytes());
        bytes
    }

    pub(super) fn reset_after_fork(&self) {
        self.0.reset_after_fork();
    }
}

fn read<'g>(entry: &AtomicPtr<Lane>, _pinned: &'g Guard) -> Option<&'g Lane> {
    // SAFETY: `remove` defers the free until every guard that could have seen the lane is gone.
    unsafe { entry.load(SeqCst).as_ref() }
}
