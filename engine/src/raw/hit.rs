//! The hit: an acquire from the caller's own lane and its release, with nobody waiting.
//!
//! Each way is one exchange, on the slot's own cache line, and a store to its meter. Everything
//! that could stand in its way is folded into two words: the pool's gate and the worker's signal.

use super::gate::OLDEST_FIRST;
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
    fn clear_lane(&self, here: Here, gate: u32) -> Option<&Lane> {
        let lane = here.lane_in(self)?;
        ((self.gate.read().0 ^ gate) | lane.chores() == 0).then_some(lane)
    }

    /// Leases the caller's newest idle slot, if nothing stands in the way. Otherwise call
    /// [`Core::acquire`].
    #[inline]
    pub fn acquire_hit(&self, here: Here) -> Option<Lease> {
        self.clear_lane(here, 0)?.lease_newest().map(Lease)
    }

    /// Returns a lease to the caller's lane, if nothing stands in the way.
    ///
    /// # Safety
    /// `lease` must be from this pool.
    #[inline]
    pub unsafe fn release_hit(&self, here: Here, lease: Lease) -> Returned {
        match self.clear_lane(here, 0) {
            Some(lane) if lane.shelve_lease(lease.0) => match self.gate.read().0 {
                0 => Returned::Done,
                _ => Returned::Unsettled,
            },
            _ => Returned::No,
        }
    }

    /// [`acquire_hit`](Self::acquire_hit) for an oldest-first pool. Try it second.
    #[inline]
    pub fn acquire_oldest_hit(&self, here: Here) -> Option<Lease> {
        let lane = self.clear_lane(here, OLDEST_FIRST)?;
        lane.fifo.lease(&self.slots, lane.idle).map(Lease)
    }

    /// [`release_hit`](Self::release_hit) for an oldest-first pool. Try it second.
    ///
    /// # Safety
    /// `lease` must be from this pool.
    #[inline]
    pub unsafe fn release_oldest_hit(&self, here: Here, Lease(held): Lease) -> Returned {
        let returned = self.clear_lane(here, OLDEST_FIRST).is_some_and(|lane| {
            held.state.tag() == lane.leased && lane.fifo.take_back(&self.slots, held)
        });
        match self.gate.read().0 {
            _ if !returned => Returned::No,
            OLDEST_FIRST => Returned::Done,
            _ => Returned::Unsettled,
        }
    }
}
