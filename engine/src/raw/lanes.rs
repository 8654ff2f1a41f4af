//! A pool's lanes, which other workers walk to steal and to ask for chores.

use std::ptr::{self, NonNull};

use super::lane::Lane;
use super::segments::Segments;
use crate::sys::{AtomicPtr, Guard, SeqCst};

/// A lane is freed through the epoch collector, since a thief may be in it when its worker ends.
#[derive(Default)]
pub(super) struct Lanes(Segments<AtomicPtr<Lane>>);

impl Lanes {
    /// Publishes a lane at the lowest free index.
    pub fn add(&self, make: impl Fn(u32) -> Lane) -> NonNull<Lane> {
        for index in 0.. {
            let entry = self.0.get(index);
            if entry.load(SeqCst).is_null() {
                let lane = NonNull::from(Box::leak(Box::new(make(index))));
                match entry.compare_exchange(ptr::null_mut(), lane.as_ptr(), SeqCst, SeqCst) {
                    Ok(_) => return lane,
                    // SAFETY: another worker took the index, so the lane was never shared.
                    Err(_) => drop(unsafe { Box::from_raw(lane.as_ptr()) }),
                }
            }
        }
        unreachable!("the kernel allows fewer threads than the table has room for")
    }

    /// Unpublishes a lane and frees it later.
    ///
    /// # Safety
    /// Only the lane's worker may call this, once, and must not use the lane afterwards.
    pub unsafe fn remove(&self, index: u32) {
        let guard = super::worker::pin();
        let lane = self.0.get(index).swap(ptr::null_mut(), SeqCst);
        // SAFETY: it came from a `Box`, and only threads that are pinned now can still see it.
        unsafe { guard.defer_unchecked(move || drop(Box::from_raw(lane))) };
        guard.flush();
    }

    pub fn get<'g>(&self, index: u32, guard: &'g Guard) -> Option<&'g Lane> {
        read(self.0.get(index), guard)
    }

    pub fn forget(&self) {
        self.0.forget();
    }

    pub fn bytes(&self) -> usize {
        let lanes = self.0.iter().filter(|entry| !entry.load(SeqCst).is_null());
        self.0.bytes() + lanes.count() * size_of::<Lane>()
    }

    /// Walks the lanes.
    pub fn iter<'g>(&'g self, guard: &'g Guard) -> impl Iterator<Item = &'g Lane> {
        self.0.iter().filter_map(|entry| read(entry, guard))
    }
}

fn read<'g>(entry: &AtomicPtr<Lane>, _pinned: &'g Guard) -> Option<&'g Lane> {
    // SAFETY: `remove` defers the free until every guard that could have seen the lane is gone.
    unsafe { entry.load(SeqCst).as_ref() }
}
