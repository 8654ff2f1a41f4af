//! What becomes of a lane's slots and waits when its worker leaves the pool.

use super::lane::Lane;
use super::slot::{CHORE, Kind, LINKED, NO_LANE, Slot, State, Tag};
use super::tally::Reason;
use super::{Core, worker};
use crate::sys::Relaxed;

impl Core {
    /// Whether the caller is in the middle of a step, further up its own stack.
    pub(super) fn is_held_by_caller(&self) -> bool {
        let mine = worker::lane_of(self).map(|lane| lane.index);
        let mut states = self.slots.iter().map(Slot::state);
        states.any(|state| state.has(CHORE) && Some(state.lane()) == mine)
    }

    /// Cancels the caller's waits and retires its slots, if the pool is pinned. The leased ones
    /// too, with `and_leases`.
    pub(crate) fn retire_own(&self, and_leases: bool) {
        let Some(lane) = worker::lane_of(self).filter(|_| !self.portable) else {
            return;
        };
        lane.ending.store(true, Relaxed);
        for (place, waiter) in self.queue.iter() {
            if waiter.lane == lane.index {
                self.give_up(lane, place, waiter.since);
            }
        }
        for slot in self.slots.iter() {
            self.doom_if(slot, Reason::Shutdown, |state| {
                let kind = state.kind();
                state.lane() == lane.index
                    && (kind == Kind::Idle || and_leases && kind == Kind::Leased)
            });
        }
    }

    /// Empties a lane that is ending. Pinned slots are refunded as they are, without being
    /// destroyed; portable ones move to the spare stack.
    pub(super) fn empty_lane(&self, lane: &Lane) {
        if self.portable {
            let linked = Tag::new(Kind::Idle, NO_LANE);
            while let Some(held) = lane.take(&self.slots, lane.tag(Kind::Reserved).with(CHORE)) {
                let slot = held.slot();
                slot.update(|state| Some(State(state.then(linked).0 | LINKED)));
                self.spare.push(slot.index, &slot.link);
                self.vet_shelved(slot);
            }
        } else {
            for slot in self.slots.iter() {
                let mine =
                    |state: State| state.lane() == lane.index && state.kind() != Kind::Vacant;
                if let Some(held) = self.claim_to_destroy(lane, slot, mine) {
                    self.refund(held);
                }
            }
            let idle = lane.take(&self.slots, lane.leased);
            debug_assert!(idle.is_none(), "only vacant records were left to unlink");
        }
    }
}
