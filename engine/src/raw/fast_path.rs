//! The fast path: an acquire from the caller's own lane, and its release, while nobody waits.
//!
//! Each is one compare-and-swap on the slot's own cache line, and a store to the slot's statistics.
//! Whatever could stand in the way is a bit in one of two words: the pool's flags, or the events of
//! the thread's parker.

use super::Core;
use super::op::Lease;
use super::worker::ThreadHandle;
use crate::slots::Lane;
use crate::types::PoolFlags;

/// How far [`Core::release_fast`] got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[repr(u8)]
pub enum FastRelease {
    /// The release is complete.
    Done,
    /// The slot is idle, but a waiter or a `close` came meanwhile and may have missed it. Call
    /// [`Core::finish_release`].
    Unfinished,
    /// Nothing happened. Call [`Core::release`].
    Declined,
}

impl Core {
    /// The caller's lane, if the pool's flags are exactly `flags` and the caller has no chores.
    #[inline]
    fn unobstructed_lane(&self, thread: ThreadHandle, flags: PoolFlags) -> Option<&Lane> {
        let lane = thread.lane_in(self)?;
        ((self.flags.read() ^ flags).bits() | lane.raised_chore_events().bits() == 0)
            .then_some(lane)
    }

    /// A release's last step: it has made its slot idle, and now reads the flags again.
    #[inline]
    fn recheck(&self, flags: PoolFlags) -> FastRelease {
        if self.flags.read() == flags { FastRelease::Done } else { FastRelease::Unfinished }
    }

    /// Leases the caller's newest idle slot, if nothing stands in the way. Otherwise call
    /// [`Core::acquire`].
    #[inline]
    pub fn acquire_fast(&self, thread: ThreadHandle) -> Option<Lease> {
        self.unobstructed_lane(thread, PoolFlags::empty())?.lease_newest().map(Lease)
    }

    /// Returns a lease to the caller's lane, if nothing stands in the way.
    ///
    /// # Safety
    /// `lease` must be from this pool.
    #[inline]
    pub unsafe fn release_fast(&self, thread: ThreadHandle, lease: Lease) -> FastRelease {
        match self.unobstructed_lane(thread, PoolFlags::empty()) {
            Some(lane) if lane.return_lease(lease.0) => self.recheck(PoolFlags::empty()),
            _ => FastRelease::Declined,
        }
    }

    /// [`acquire_fast`](Self::acquire_fast) for an oldest-first pool. Try it second.
    #[inline]
    pub fn acquire_oldest_fast(&self, thread: ThreadHandle) -> Option<Lease> {
        let lane = self.unobstructed_lane(thread, PoolFlags::OLDEST_FIRST)?;
        lane.fifo.lease_oldest(&self.slots.records, lane.idle).map(Lease)
    }

    /// [`release_fast`](Self::release_fast) for an oldest-first pool. Try it second.
    ///
    /// # Safety
    /// `lease` must be from this pool.
    #[inline]
    pub unsafe fn release_oldest_fast(&self, thread: ThreadHandle, lease: Lease) -> FastRelease {
        let is_back = self.unobstructed_lane(thread, PoolFlags::OLDEST_FIRST).is_some_and(|lane| {
            lease.0.state.tag() == lane.leased
                && lane.fifo.return_lease(&self.slots.records, lease.0)
        });
        if is_back { self.recheck(PoolFlags::OLDEST_FIRST) } else { FastRelease::Declined }
    }
}
