//! An acquire that missed: finding a slot or a permit, and making the resource.

use super::gate::{BREAKER, CLOSED, WATCHED};
use super::lane::Lane;
use super::op::{After, Stage};
use super::slot::{Held, Kind, PROBE, STALE, Tag};
use super::tally::Reason;
use super::{Core, Lease, Op, Refusal, Reply, Step, Test, Wait, worker};
use crate::Outcome;
use crate::sys::Relaxed;

impl Core {
    /// Begins an acquire in `op`, whose caller will [`park`](Self::park) if it has to wait.
    pub fn acquire(&self, op: &mut Op, wait: Wait) -> Step {
        let lane = self.lane();
        op.begin(lane, wait);
        self.seek(op, lane)
    }

    /// Begins an acquire in `op`, whose caller will [`poll`](Self::poll) if it has to wait.
    pub fn acquire_polled(&self, op: &mut Op, wait: Wait) -> Step {
        let lane = self.lane();
        op.begin(lane, wait);
        op.polled = true;
        self.seek(op, lane)
    }

    pub(super) fn seek(&self, op: &mut Op, lane: &Lane) -> Step {
        if !self.reach_budget() && !self.is_closed() {
            return self.refuse(Refusal::Unshared);
        }
        self.catch_up();
        if lane.chores() != 0 && !op.did_chores {
            return self.do_chores(op, lane);
        }
        let gate = self.gate.read();
        if gate.has(CLOSED) {
            return self.refuse(Refusal::Closed);
        }
        if gate.has(BREAKER)
            && let Some(step) = self.stop_at_breaker(op, lane)
        {
            return step;
        }
        if let Some(held) = self.find(op, lane) {
            return self.admit(op, lane, held);
        }
        // Called from a chore, the worker may be sitting on the very permits that it needs.
        if !op.did_chores && self.remind(lane) {
            return self.do_chores(op, lane);
        }
        // Its own slot was retired under it. A waiter gets that chore later, but a try has no later.
        if op.timeout == 0 && !op.swept && self.sweep_own_soon() {
            op.swept = true;
            return self.do_chores(op, lane);
        }
        if let Some(member) = self.member() {
            if !std::mem::replace(&mut op.asked_siblings, true) && self.ask_siblings(op.timeout > 0)
            {
                return self.do_chores(op, lane);
            } else if member.ledger.sweep() {
                return self.seek(op, lane);
            } else if op.timeout == 0 {
                member.call_for_a_try();
            }
        }
        if op.timeout > 0 {
            return self.enqueue(op, lane);
        }
        self.ask_to_shed(true);
        self.refuse(Refusal::Saturated)
    }

    fn do_chores(&self, op: &mut Op, lane: &Lane) -> Step {
        op.did_chores = true;
        self.pause(op, lane, Stage::Chores);
        Step::Chores
    }

    /// Why an acquire that is under way has to stop.
    pub(super) fn refusal(&self) -> Option<Refusal> {
        let gate = self.gate.read();
        if gate.has(CLOSED) {
            return Some(Refusal::Closed);
        }
        (gate.has(BREAKER) && self.breaker().is_open()).then_some(Refusal::Unavailable)
    }

    /// Why a permit must not be filled.
    pub(super) fn refusal_to_create(&self) -> Option<Refusal> {
        self.refusal().or_else(|| self.member()?.check_file().err().map(|_| Refusal::Unshared))
    }

    pub(super) fn refuse(&self, refusal: Refusal) -> Step {
        self.tally().refused(refusal);
        Step::Failed(refusal)
    }

    /// Takes a slot or a permit, unless it belongs to a waiter.
    fn find(&self, op: &Op, lane: &Lane) -> Option<Held> {
        if self.gate.read().waiters() > 0 {
            if lane.may_have_idle()
                && self.queue.head().is_some_and(|(_, waiter)| self.may_overtake(waiter))
                && let Some(held) = lane.take(&self.slots, lane.leased)
            {
                return Some(held);
            }
            // Whoever may wait is served in its turn. A try can have what the waiters leave.
            if op.timeout > 0 {
                return None;
            }
            self.serve(lane);
            if self.queue.head().is_some() {
                return None;
            }
        }
        self.take_idle(lane, lane.leased)
            .or_else(|| self.take_permit(lane.tag(Kind::Creating), None))
    }

    /// An idle slot of the caller's own or, in a portable pool, anyone's.
    pub(super) fn take_idle(&self, lane: &Lane, tag: Tag) -> Option<Held> {
        let own = lane.take(&self.slots, tag);
        if own.is_some() || !self.portable {
            return own;
        }
        let guard = worker::pin();
        let mut lanes = self.lanes.iter(&guard);
        // The spare stack comes last, since that is where a lane that ends moves its slots.
        lanes
            .find_map(|victim| victim.steal(&self.slots, tag))
            .or_else(|| self.slots.take(&self.spare, tag))
    }

    /// Goes on with a slot that is now leased to the caller, or a permit that is its to fill.
    pub(super) fn admit(&self, op: &mut Op, lane: &Lane, held: Held) -> Step {
        let gate = self.gate.read();
        if held.state.kind() == Kind::Creating {
            // The pool may have closed, tripped or shrunk since the permit was granted.
            let refusal = self.refusal_to_create();
            if refusal.is_some() || self.is_over() {
                self.refund(held);
                return refusal.map_or_else(|| self.seek(op, lane), |refusal| self.refuse(refusal));
            }
            held.slot().meter().set_thread(lane.thread);
            return self.offer_arrival(op, held).unwrap_or_else(|| self.create(op, held));
        }
        if gate.has(WATCHED) || held.state.has(STALE) {
            if let Some(reason) = self.worn(held.slot()) {
                return self.destroy(op, lane, held, reason, After::Retry);
            } else if !self.unpack(held.slot()) {
                return self.destroy(op, lane, held, Reason::Unhealthy, After::Retry);
            } else if self.config.validate {
                return op.test(lane, held, Test::Validate);
            }
        }
        self.deliver(op, lane, held)
    }

    /// Takes the outcome of [`Test::Validate`].
    pub(super) fn validated(&self, op: &mut Op, lane: &Lane, held: Held, ok: bool) -> Step {
        // The test may have taken a while.
        let reason = if ok { self.worn(held.slot()) } else { Some(Reason::Unhealthy) };
        if let Some(reason) = reason {
            return self.destroy(op, lane, held, reason, After::Retry);
        }
        self.lend(op, lane, held)
    }

    /// Goes on after destroying a resource that was unfit, with another or with its permit.
    pub(super) fn retry(&self, op: &mut Op, lane: &Lane, emptied: Held) -> Step {
        self.untie(emptied.slot());
        if let Some(refusal) = self.refusal() {
            self.refund(emptied);
            return self.refuse(refusal);
        }
        let Some(permit) = emptied.shift(lane.tag(Kind::Creating)) else {
            return Step::Failed(Refusal::Stale);
        };
        // Each new resource would get a new grace, and a rival never its turn.
        if self.gives_way(permit.slot()) {
            self.refund(permit);
            return self.seek(op, lane);
        }
        let unopposed = self.gate.read().waiters() == 0;
        let other = unopposed.then(|| self.take_idle(lane, lane.leased)).flatten();
        if other.is_some() {
            self.refund(permit);
        }
        self.admit(op, lane, other.unwrap_or(permit))
    }

    pub(super) fn create(&self, op: &mut Op, permit: Held) -> Step {
        self.start_life(permit.slot());
        self.show_going(permit.slot().permit.load(Relaxed), false);
        op.since = self.now();
        op.stage = Stage::Creating(permit);
        Step::Create
    }

    /// Takes the outcome of a [`Step::Create`].
    pub(super) fn commit(&self, op: &mut Op, lane: &Lane, held: Held, reply: Reply) -> Step {
        self.tally().ran_factory(self.now().saturating_sub(op.since));
        let Reply::Made(resource, connection) = reply else {
            self.delay_refill();
            return self.judge(op, lane, held, Outcome::CreateFailed);
        };
        let Some(held) = held.shift(op.tag(lane, Kind::Checking)) else {
            return Step::Failed(Refusal::Stale);
        };
        held.slot().set_resource(resource);
        self.tie(held.slot(), connection);
        self.tally().created();
        self.watch_ages();
        if !op.is_chore {
            return self.lend(op, lane, held);
        }
        // It took a lifetime to make, and so would the next.
        if self.has_expired(held.slot()) {
            self.delay_refill();
        }
        self.give_back(op, lane, held)
    }

    /// Lends a slot that the caller has been working on, unless the pool closed meanwhile.
    pub(super) fn lend(&self, op: &mut Op, lane: &Lane, held: Held) -> Step {
        if self.is_closed() {
            self.tally().refused(Refusal::Closed);
            return self.destroy(op, lane, held, Reason::Shutdown, After::Fail(Refusal::Closed));
        }
        held.shift(lane.leased)
            .map_or(Step::Failed(Refusal::Stale), |held| self.deliver(op, lane, held))
    }

    fn deliver(&self, op: &Op, lane: &Lane, mut held: Held) -> Step {
        if let Some(round @ 1..) = op.pass {
            held = held.shift(lane.leased.with(PROBE)).expect("it was only just taken");
            held.slot().probe.store(round, Relaxed);
        }
        let meter = held.slot().meter();
        meter.set_thread(lane.thread);
        if op.has_queued() {
            meter.set_idle(false);
            self.tally().served();
            self.restart_idle_time(held.slot());
        } else {
            meter.count_lease();
        }
        self.watch_for_leak(held.slot());
        Step::Leased(Lease(held))
    }
}
