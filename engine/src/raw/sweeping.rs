//! The chore of visiting marked slots: destroying the doomed, and checking those that are due.

use super::chores::SWEEP;
use super::lane::Lane;
use super::op::{After, Stage};
use super::slot::{CHORE, Held, Kind, LINKED, Slot, State};
use super::stack::Stack;
use super::{Core, Op, Step, worker};
use crate::sys::{Relaxed, SeqCst};

impl Core {
    /// Gives the caller the chore, if a pinned slot is marked for it to destroy, and says so.
    /// Whoever marked it may not have asked yet.
    pub(super) fn sweep_own_soon(&self) -> bool {
        let Some(lane) = worker::lane_of(self).filter(|_| !self.portable) else { return false };
        let doomed = |state: State| state.awaits_sweep() && state.lane() == lane.index;
        let any = self.slots.iter().any(|slot| doomed(slot.state()));
        if any {
            self.ask(lane, SWEEP);
        }
        any
    }

    pub(super) fn sweep(&self, op: &mut Op, lane: &Lane) -> Option<Step> {
        let doomed = |state: State| state.awaits_sweep() && self.may_handle(lane, state);
        // An oldest-first pool destroys in that order too. Only this worker makes a slot idle.
        while let Some(slot) = lane.fifo.oldest(&self.slots) {
            if let Some(held) = self.claim_to_destroy(lane, slot, doomed) {
                op.stage = Stage::Destroying(held, After::Done);
                return Some(Step::Destroy(slot.resource()));
            } else if slot.state().kind() == Kind::Idle {
                break;
            }
            lane.fifo.pop(&self.slots);
            self.slots.unlink(slot, lane.leased);
        }
        for index in lane.cursor.load(Relaxed)..self.slots.len() {
            let Some(slot) = self.slots.find(index) else { continue };
            let step = if let Some(held) = self.claim_to_destroy(lane, slot, doomed) {
                op.stage = Stage::Destroying(held, After::Done);
                Some(Step::Destroy(slot.resource()))
            } else if self.config.upkeep_task {
                None
            } else {
                self.check_if_due(op, lane, slot).inspect(|_| lane.checking.store(true, SeqCst))
            };
            if step.is_some() {
                lane.cursor.store(index + 1, Relaxed);
                return step;
            }
        }
        lane.checking.store(false, SeqCst);
        if !self.portable {
            self.compact(lane);
        }
        None
    }

    /// Takes a slot that passes `test`, for a chore that destroys it. A revoked one stays so, since
    /// it has no permit.
    pub(super) fn claim_to_destroy(
        &self,
        lane: &Lane,
        slot: &Slot,
        test: impl Fn(State) -> bool,
    ) -> Option<Held> {
        let claim = |kind, revoked| {
            let test = |state: State| test(state) && (state.kind() == Kind::Revoked) == revoked;
            slot.claim(lane.tag(kind).with(CHORE), test)
        };
        // In the order in which a slot moves.
        claim(Kind::Destroying, false).or_else(|| {
            claim(Kind::Revoked, true).inspect(|_| self.slots.extras(slot).tether.forget_revoked())
        })
    }

    /// Unlinks vacant records from a pinned lane's stack, so that other lanes can use them. In a
    /// portable pool they do that themselves, as they steal.
    fn compact(&self, lane: &Lane) {
        let stack = &lane.stack;
        if stack.is_empty() && lane.fifo.is_empty() {
            return;
        }
        lane.fifo.compact(&self.slots, lane.leased);
        let reversed = Stack::default();
        while let Some(slot) = self.slots.pop(stack) {
            // Only this worker makes a slot of its own vacant, so the look stays true.
            if slot.state().kind() == Kind::Vacant {
                self.slots.unlink(slot, lane.leased);
            } else {
                debug_assert!(slot.state().has(LINKED));
                reversed.push(slot.index, &slot.link);
            }
        }
        while let Some(slot) = self.slots.pop(&reversed) {
            stack.push(slot.index, &slot.link);
        }
        // A waiter may have seen the stack empty meanwhile.
        self.serve(lane);
    }
}
