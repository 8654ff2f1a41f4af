//! The health check: a round of tests of the idle slots, once in each interval.

use super::chores::{REFILL, SWEEP};
use super::lane::Lane;
use super::op::{After, Stage};
use super::packing::Packing;
use super::slot::{Held, Kind, LINKED, NO_LANE, Slot, State};
use super::tally::Reason;
use super::{Core, Op, Step, Test, worker};
use crate::sys::{self, NEVER, Nanos, SeqCst};

impl Core {
    /// On the maintenance thread: marks the idle slots, once in each interval. Gives the time of the
    /// next round, if the pool needs one.
    pub(super) fn schedule_checks(&self, now: Nanos, has_slots: bool) -> Nanos {
        let refills = self.config.refill_with_checks && self.config.min_size > 0;
        let Some(interval) = self.config.health_interval else { return NEVER };
        if self.is_closed() || !has_slots && !refills {
            return NEVER;
        } else if now >= self.upkeep.next_check.load(SeqCst) {
            self.upkeep.next_check.store(now.saturating_add(sys::nanos(interval)), SeqCst);
            self.mark_for_checks();
            if refills {
                self.upkeep.refill_after.store(0, SeqCst);
                self.assign_upkeep(NO_LANE, REFILL);
            }
        }
        self.next_check()
    }

    pub(super) fn next_check(&self) -> Nanos {
        self.config.health_interval.map_or(NEVER, |_| self.upkeep.next_check.load(SeqCst))
    }

    fn mark_for_checks(&self) {
        for entry in self.slots.entries() {
            if let Some(state) = entry.slot().map(Slot::state)
                && state.kind() == Kind::Idle
                && !self.is_checking(state)
            {
                entry.check_due.store(true, SeqCst);
                self.assign_upkeep(state.lane(), SWEEP);
            }
        }
    }

    /// Whether a worker that could check this slot is still in the last round. Checks that are
    /// slower than the interval would otherwise never let it go.
    fn is_checking(&self, state: State) -> bool {
        let guard = worker::pin();
        let mut lanes = self.lanes.iter(&guard);
        lanes.any(|lane| self.may_handle(lane, state) && lane.checking.load(SeqCst))
    }

    /// Starts the interval, when a pool that was at rest makes a slot.
    pub(super) fn start_checks(&self) {
        if let Some(interval) = self.config.health_interval {
            let first = self.now().saturating_add(sys::nanos(interval));
            self.upkeep.next_check.store(first, SeqCst);
            self.visit_by(first);
        }
    }

    /// Takes a slot where it lies, so that a check changes neither its place nor its age.
    pub(super) fn check_if_due(&self, op: &mut Op, lane: &Lane, slot: &Slot) -> Option<Step> {
        let due = &self.slots.entry(slot.index).check_due;
        let idle = |state: State| state.kind() == Kind::Idle && self.may_handle(lane, state);
        if !due.load(SeqCst) || !idle(slot.state()) || !due.swap(false, SeqCst) {
            return None;
        }
        let held = slot.claim(op.tag(lane, Kind::Checking), idle)?;
        if !self.unpack(slot) {
            return Some(self.destroy(op, lane, held, Reason::Unhealthy, After::Done));
        }
        op.stage = Stage::Testing(held, Test::Health);
        Some(Step::Test(Test::Health, slot.resource()))
    }

    /// Takes the outcome of [`Test::Health`].
    pub(super) fn checked(&self, op: &mut Op, lane: &Lane, held: Held, ok: bool) -> Step {
        let slot = held.slot();
        if let Some(reason) = if ok { self.unwanted(slot) } else { Some(Reason::Unhealthy) } {
            return self.destroy(op, lane, held, reason, After::Done);
        }
        if let Some(step) = self.ask_to_pack(op, lane, held, Packing::AfterCheck) {
            return step;
        }
        let named = lane.names(slot);
        let in_place = |state: State| state.same_tenure(held.state) && (named || state.has(LINKED));
        if slot.claim(lane.tag(Kind::Idle), in_place).is_some() {
            self.vet_shelved(slot);
        } else {
            self.shelve(lane, held);
        }
        self.serve(lane);
        Step::Done
    }
}
