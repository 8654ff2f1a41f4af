//! Keeping idle slots fit: the health check, and the minimum.

use std::task::Waker;

use super::alarm::Alarm;
use super::chores::{REFILL, SWEEP};
use super::gate::{BREAKER, CLOSED};
use super::lane::Lane;
use super::op::{After, Stage};
use super::packing::Packing;
use super::slot::{Held, Kind, LINKED, NO_LANE, Slot, State};
use super::tally::Reason;
use super::{Core, Op, Step, Test, Wait, worker};
use crate::BreakerState;
use crate::sys::{self, AtomicU64, NEVER, Nanos, Relaxed, SeqCst};

/// After a failed create, only acquires try again for this long: refilling must not be a storm.
const REFILL_PAUSE: Nanos = 1_000_000_000;

#[derive(Default)]
pub(super) struct Upkeep {
    next_check: AtomicU64,
    refill_after: AtomicU64,
    /// The task that does both, in a pool that has one.
    task: Alarm,
}

impl Core {
    fn assign_upkeep(&self, owner: u32, chore: u32) {
        if self.config.upkeep_task { self.upkeep.task.ring() } else { self.assign(owner, chore) }
    }

    /// Begins a health check or a refill in `op`, in a pool with an
    /// [upkeep task](crate::Config::upkeep_task). If there is none to do, `waker` is woken when
    /// there may be, or the pool closes.
    pub fn next_upkeep(&self, op: &mut Op, waker: &Waker) -> Option<Step> {
        self.upkeep.task.set(waker);
        let lane = self.lane();
        op.begin(lane, Wait::No);
        op.is_chore = true;
        self.refill(op, lane)
            .or_else(|| self.slots.iter().find_map(|slot| self.check_if_due(op, lane, slot)))
    }

    pub(super) fn wake_upkeep_task(&self) {
        if self.config.upkeep_task {
            self.upkeep.task.ring();
        }
    }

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

    /// Leaves the making of the minimum as the caller's chores, or its upkeep task's.
    pub fn prefill(&self) {
        if self.lacks_minimum() && !self.config.upkeep_task {
            if self.config.refill_with_checks {
                self.start_checks();
            }
            self.ask(self.lane(), REFILL);
        }
    }

    fn lacks_minimum(&self) -> bool {
        self.config.min_size > 0
            && self.permits() < self.config.min_size
            && !self.gate.read().has(CLOSED)
    }

    /// Has the maintenance thread see to the minimum, so that no release waits for a connect.
    pub(super) fn want_refill(&self) {
        if self.lacks_minimum() && !self.config.refill_with_checks {
            self.visit_by(self.upkeep.refill_after.load(SeqCst));
        }
    }

    pub(super) fn delay_refill(&self) {
        self.upkeep.refill_after.store(self.now() + REFILL_PAUSE, SeqCst);
    }

    /// On the maintenance thread.
    pub(super) fn schedule_refill(&self, now: Nanos) {
        if now < self.upkeep.refill_after.load(SeqCst) {
            self.want_refill();
        } else if self.lacks_minimum() && !self.config.refill_with_checks {
            self.assign_upkeep(NO_LANE, REFILL);
        }
    }

    /// Whatever makes this decline calls [`want_refill`](Self::want_refill) as it passes, or is a
    /// waiter, which makes a resource itself.
    pub(super) fn refill(&self, op: &mut Op, lane: &Lane) -> Option<Step> {
        let gate = self.gate.read();
        let is_barred = gate.has(BREAKER) && self.breaker_state() != BreakerState::Active;
        // A member with no permit is not rung when another closes the breaker.
        if is_barred && self.member().is_some() {
            self.delay_refill();
            self.want_refill();
        }
        let declines = !self.lacks_minimum()
            || !self.portable && worker::is_maintenance()
            || lane.ending.load(Relaxed)
            || gate.waiters() > 0
            || is_barred
            || self.now() < self.upkeep.refill_after.load(SeqCst);
        if declines {
            return None;
        }
        let permit = self.take_permit(op.tag(lane, Kind::Creating), None);
        if let Some(permit) =
            permit.filter(|_| !self.is_over() && self.refusal_to_create().is_none())
        {
            return Some(self.create(op, permit));
        }
        // Another member tells nobody when it frees a permit.
        self.pause_shared_refill();
        permit.map(|permit| self.refund(permit));
        self.member().inspect(|_| self.want_refill());
        None
    }
}
