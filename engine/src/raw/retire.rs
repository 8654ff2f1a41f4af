//! Retiring idle slots where they lie: `evict`, `close`, and the end of a pool or a lane.
//!
//! These only mark. The destroying is a chore, of the slot's worker if it is pinned.

use super::chores::{LEAVE, SWEEP};
use super::gate::CLOSED;
use super::lane::Lane;
use super::slot::{CHORE, Kind, LINKED, NO_LANE, Slot, State, Tag};
use super::tally::Reason;
use super::{Core, worker};
use crate::sys::SeqCst;

impl Core {
    /// Marks a slot for destruction if it is idle, and gives the lane that it was idle in.
    pub(super) fn doom(&self, slot: &Slot, reason: Reason) -> Option<u32> {
        self.doom_if(slot, reason, |state| state.kind() == Kind::Idle)
    }

    pub(super) fn doom_if(
        &self,
        slot: &Slot,
        reason: Reason,
        test: impl Fn(State) -> bool,
    ) -> Option<u32> {
        let doom =
            |state: State| test(state).then(|| state.then(Tag::new(Kind::Doomed, state.lane())));
        let owner = slot.update(doom)?.lane();
        self.tally.evicted(reason);
        self.assign(owner, SWEEP);
        Some(owner)
    }

    /// Retires every idle slot, and says how many of them the caller may destroy.
    pub fn evict(&self) -> u32 {
        let mine = worker::lane_of(self).map(|lane| lane.index);
        let owners = self.slots.iter().filter_map(|slot| self.doom(slot, Reason::Evict));
        owners.filter(|&owner| self.portable || Some(owner) == mine).count() as u32
    }

    /// Fails the waiters and later acquires. Retires idle slots now, and leased ones on return.
    pub fn close(&self) {
        self.gate.set(CLOSED);
        self.queue.wake_all();
        for slot in self.slots.iter() {
            self.doom(slot, Reason::Shutdown);
        }
    }

    /// Whether [`close`](Self::close) has been called.
    pub fn is_closed(&self) -> bool {
        self.gate.read().has(CLOSED)
    }

    /// Closes the pool for good: each worker lets go of it with its next chores.
    pub fn dismiss(&self) {
        self.close();
        self.dismissed.store(true, SeqCst);
        let guard = worker::pin();
        for lane in self.lanes.iter(&guard) {
            self.ask(lane, LEAVE);
        }
    }

    /// Whether a caller has a lease, a wait or a pending step.
    pub fn is_in_use(&self) -> bool {
        let callers = |state: State| {
            !matches!(state.kind(), Kind::Vacant | Kind::Idle | Kind::Doomed) && !state.has(CHORE)
        };
        // The queue first: a grant is on its slot before its waiter leaves the count.
        self.gate.read().waiters() > 0 || self.slots.iter().any(|slot| callers(slot.state()))
    }

    /// Whether another worker is in the middle of a chore.
    pub fn has_chore_elsewhere(&self) -> bool {
        let mine = worker::lane_of(self).map(|lane| lane.index);
        let mut states = self.slots.iter().map(Slot::state);
        states.any(|state| state.has(CHORE) && Some(state.lane()) != mine)
    }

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
                if let Some(held) = slot.claim(lane.tag(Kind::Destroying).with(CHORE), mine) {
                    self.refund(lane, held);
                }
            }
            let idle = lane.take(&self.slots, lane.leased);
            debug_assert!(idle.is_none(), "only vacant records were left to unlink");
        }
    }
}
