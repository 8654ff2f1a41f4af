//! The hit: an acquire from the caller's own lane and its release, with nobody waiting.
//!
//! Each way is one exchange, on the slot's own cache line, and a store to its meter. Everything that could stand in its way
//! is folded into two words: the pool's gate and the worker's signal.

use super::lane::Lane;
use super::{Core, Here, Lease};

/// How far [`Core::release_hit`] got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[repr(u8)]
pub enum Returned {
    /// The release is complete.
    Done,
    /// The slot is back, but a waiter or `close` came meanwhile and may have missed it. Call
    /// [`Core::settle`].
    Unsettled,
    /// Nothing happened. Call [`Core::release`].
    No,
}

impl Core {
    #[inline]
    fn clear_lane(&self, here: Here) -> Option<&Lane> {
        let lane = here.lane_in(self)?;
        (self.gate.read().0 | lane.chores() == 0).then_some(lane)
    }

    /// Leases the caller's newest idle slot, if nothing stands in the way. Otherwise call
    /// [`Core::acquire`].
    #[inline]
    pub fn acquire_hit(&self, here: Here) -> Option<Lease> {
        self.clear_lane(here)?.lease_newest().map(Lease)
    }

    /// Returns a lease to the caller's lane, if nothing stands in the way.
    ///
    /// # Safety
    /// `lease` must be from this pool.
    #[inline]
    pub unsafe fn release_hit(&self, here: Here, lease: Lease) -> Returned {
        match self.clear_lane(here) {
            Some(lane) if lane.shelve_lease(lease.0) => match self.gate.read().0 {
                0 => Returned::Done,
                _ => Returned::Unsettled,
            },
            _ => Returned::No,
        }
    }
}
