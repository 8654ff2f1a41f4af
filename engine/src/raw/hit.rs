//! The hit: an acquire from the caller's own lane and its release, with nobody waiting.
//!
//! Each way is one exchange, on the slot's own cache line. Everything that could stand in its way
//! is folded into two words: the pool's gate and the worker's signal.

use super::lane::Lane;
use super::{Core, Lease, worker};

/// How far [`Core::release_hit`] got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Returned {
    /// The release is complete.
    Done,
    /// The slot is back, and the worker may have chores now.
    Chores,
    /// Nothing happened: call [`Core::release`].
    No,
}

impl Core {
    #[inline]
    fn clear_lane(&self) -> Option<&Lane> {
        let lane = worker::lane_of(self)?;
        (self.gate.read().0 | lane.chores() == 0).then_some(lane)
    }

    /// Leases the caller's newest idle slot, if nothing stands in the way. Otherwise call
    /// [`Core::acquire`].
    #[inline]
    pub fn acquire_hit(&self) -> Option<Lease> {
        let held = self.clear_lane()?.lease_newest()?;
        held.slot().count_use();
        Some(Lease(held))
    }

    /// Returns a lease to the caller's lane, if nothing stands in the way.
    ///
    /// # Safety
    /// `lease` must be from this pool.
    #[inline]
    pub unsafe fn release_hit(&self, lease: Lease) -> Returned {
        match self.clear_lane() {
            Some(lane) if lane.shelve_lease(lease.0) => {
                // A waiter or `close` may have come since, and missed the slot.
                if self.gate.read().0 == 0 {
                    return Returned::Done;
                }
                self.settle_hit(lane, lease);
                Returned::Chores
            }
            _ => Returned::No,
        }
    }

    #[cold]
    fn settle_hit(&self, lane: &Lane, lease: Lease) {
        self.vet_shelved(lease.0.slot());
        self.serve(lane);
    }
}
