//! The end of a lease: handing the slot over, shelving it, or destroying it.

use super::gate::{BREAKER, CLOSED, OVER, WATCHED};
use super::lane::Lane;
use super::op::{After, Stage};
use super::packing::Packing;
use super::serve::RESERVED;
use super::slot::{Held, Kind, STALE, Slot};
use super::tally::Reason;
use super::{Core, Lease, Op, Refusal, Step, Test, Wait};
use crate::sys::Relaxed;
use crate::{Outcome, StrategyKind};

/// How a lease is ending.
#[derive(Clone, Copy, Debug)]
pub(super) enum Ending {
    Release,
    Discard,
}

impl Core {
    /// Begins the release of a lease in `op`. Afterwards the worker may have chores.
    ///
    /// # Safety
    /// `lease` must be from this pool.
    pub unsafe fn release(&self, op: &mut Op, lease: Lease) -> Step {
        self.end_lease(op, lease.0, Ending::Release)
    }

    /// Completes a release that was [`Unsettled`](super::Returned::Unsettled). It takes no lease,
    /// whose memory may be the next holder's by now. Afterwards the worker may have chores.
    pub fn settle(&self) {
        let lane = self.lane();
        self.catch_up();
        if let Some(slot) = lane.newest().or_else(|| lane.fifo.newest(&self.slots)) {
            self.vet_shelved(slot);
        }
        self.serve(lane);
    }

    /// Begins the destruction of a leased resource in `op`.
    ///
    /// # Safety
    /// `lease` must be from this pool.
    pub unsafe fn discard(&self, op: &mut Op, lease: Lease) -> Step {
        self.end_lease(op, lease.0, Ending::Discard)
    }

    fn end_lease(&self, op: &mut Op, held: Held, ending: Ending) -> Step {
        let lane = self.lane();
        op.begin(lane, Wait::No);
        if let Err(refusal) = self.check_lease(lane, held) {
            return Step::Failed(refusal);
        }
        self.catch_up();
        match self.end_leak_watch(held.slot()) {
            Some(leak) => op
                .hold(lane, held, |held| (Stage::ReportingOwnLeak(held, ending), Step::Leak(leak))),
            None => self.take_back(op, lane, held, ending),
        }
    }

    pub(super) fn check_lease(&self, lane: &Lane, held: Held) -> Result<(), Refusal> {
        if !held.is_current() || held.state.kind() != Kind::Leased {
            // The hit may have marked the meter. A revoked slot's is no longer its own.
            let kind = held.slot().state().kind();
            if kind != Kind::Revoked {
                held.slot().meter().set_idle(kind.looks_idle());
            }
            Err(Refusal::Stale)
        } else if !self.portable && held.state.lane() != lane.index {
            Err(Refusal::WrongThread)
        } else {
            Ok(())
        }
    }

    pub(super) fn take_back(&self, op: &mut Op, lane: &Lane, held: Held, ending: Ending) -> Step {
        if let Ending::Discard = ending {
            self.destroy(op, lane, held, Reason::Discard, After::Done)
        } else if !self.gate.read().has(WATCHED | BREAKER) {
            self.give_back(op, lane, held)
        } else if self.config.reset && self.unwanted(held.slot()).is_none() {
            op.test(lane, held, Test::Reset)
        } else {
            self.judge(op, lane, held, Outcome::Success)
        }
    }

    /// Tells the breaker's strategy, while the slot is still held: no waiter gets it first.
    pub(super) fn judge(&self, op: &mut Op, lane: &Lane, held: Held, outcome: Outcome) -> Step {
        if let StrategyKind::Own = self.strategy() {
            return op
                .hold(lane, held, |held| (Stage::Reporting(held, outcome), Step::Report(outcome)));
        }
        let probe = match outcome {
            Outcome::CreateFailed => op.pass.unwrap_or(0),
            _ => held.slot().probe.load(Relaxed),
        };
        self.count_outcome(outcome, probe);
        self.follow(op, lane, held, outcome)
    }

    /// Does with a slot what its outcome calls for.
    pub(super) fn follow(&self, op: &mut Op, lane: &Lane, held: Held, outcome: Outcome) -> Step {
        match outcome {
            Outcome::Success => self.give_back(op, lane, held),
            Outcome::Rejected => self.destroy(op, lane, held, Reason::Unhealthy, After::Done),
            Outcome::CreateFailed if !self.refund(held) => Step::Failed(Refusal::Stale),
            Outcome::CreateFailed if op.is_chore => Step::Failed(Refusal::CreateFailed),
            Outcome::CreateFailed => self.refuse(Refusal::CreateFailed),
        }
    }

    /// Why a resource must not be lent again.
    pub(super) fn worn(&self, slot: &Slot) -> Option<Reason> {
        if slot.state().has(STALE) {
            return Some(Reason::Evict);
        }
        self.has_expired(slot).then_some(Reason::Lifetime)
    }

    /// Why a resource must not be kept.
    pub(super) fn unwanted(&self, slot: &Slot) -> Option<Reason> {
        let gate = self.gate.read();
        if gate.has(CLOSED) {
            Some(Reason::Shutdown)
        } else if gate.has(OVER) && self.surplus() > 0 {
            Some(Reason::Evict)
        } else {
            self.worn(slot)
        }
    }

    pub(super) fn give_back(&self, op: &mut Op, lane: &Lane, mut held: Held) -> Step {
        held.slot().probe.store(0, Relaxed);
        if let Some(reason) = self.unwanted(held.slot()) {
            return self.destroy(op, lane, held, reason, After::Done);
        }
        if let Some(step) = self.ask_to_pack(op, lane, held, Packing::ToGiveBack) {
            return step;
        } else if self.ship(held.slot(), |state| state.same_tenure(held.state)) {
            return Step::Done;
        } else if self.gives_way(held.slot()) {
            return self.destroy(op, lane, held, Reason::Rebalance, After::Done);
        }
        let mut overtaken = None;
        while let Some((place, waiter)) = self.next_to_serve() {
            if !self.can_hand_over(lane, waiter) {
                return self.destroy(op, lane, held, Reason::Rebalance, After::Done);
            } else if self.keeps_from(waiter) {
                overtaken = Some((place, waiter));
                break;
            }
            let Some(reserved) = held.shift(RESERVED) else {
                return Step::Failed(Refusal::Stale);
            };
            if self.grant(place, reserved) {
                self.queue_moved();
                return Step::Done;
            }
            held = reserved;
        }
        if !self.shelve(lane, held) {
            return Step::Failed(Refusal::Stale);
        }
        if !overtaken.is_some_and(|(place, waiter)| self.nudge(place, waiter)) {
            self.serve(lane);
        }
        Step::Done
    }

    /// Makes a slot idle in `lane`. The caller then serves the queue. False if the claim is
    /// outdated.
    pub(super) fn shelve(&self, lane: &Lane, held: Held) -> bool {
        held.slot().meter().set_thread(lane.thread);
        let shelved = match self.config.oldest_first {
            true => lane.fifo.shelve(&self.slots, held, lane.idle).is_some(),
            false => lane.shelve(held).is_some(),
        };
        if shelved {
            self.vet_shelved(held.slot());
        }
        shelved
    }

    /// Retires a slot that became idle behind the back of `close`, `resize` or `invalidate`.
    pub(super) fn vet_shelved(&self, slot: &Slot) {
        // A thief may have it by now, so judge only the state that is then marked.
        let state = slot.state();
        if state.kind() == Kind::Idle
            && let Some(reason) = self.unwanted(slot)
        {
            self.doom_if(slot, reason, |is| is.same_tenure(state));
        }
    }

    /// Tells the caller to destroy a slot that it holds.
    pub(super) fn destroy(
        &self,
        op: &mut Op,
        lane: &Lane,
        held: Held,
        reason: Reason,
        after: After,
    ) -> Step {
        let Some(held) = held.shift(op.tag(lane, Kind::Destroying)) else {
            return Step::Failed(Refusal::Stale);
        };
        self.count_retired(self.stowage(held.slot()), reason);
        self.show_going(held.slot().permit.load(Relaxed), true);
        op.stage = Stage::Destroying(held, after);
        Step::Destroy(held.slot().resource())
    }

    /// Takes the end of a [`Step::Destroy`].
    pub(super) fn destroyed(&self, op: &mut Op, lane: &Lane, held: Held, after: After) -> Step {
        match after {
            After::Retry => self.retry(op, lane, held),
            _ if !self.refund(held) => Step::Failed(Refusal::Stale),
            After::Done => Step::Done,
            After::Fail(refusal) => Step::Failed(refusal),
        }
    }
}
