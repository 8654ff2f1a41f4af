//! A waiter's own side: joining the queue, sleeping, and leaving with or without a grant.

use std::task::Waker;
use std::time::Duration;

use super::lane::Lane;
use super::op::Stage;
use super::queue::{Place, SPINNING, Standing, Waiter};
use super::signal::WOKEN;
use super::slot::{Held, Kind};
use super::{Core, Op, Refusal, Step};
use crate::config::MAX_WAITERS;
use crate::sharing::Member;
use crate::sys::{self, NEVER, Nanos, SeqCst};

/// How long a waiter that was overtaken sleeps before it looks again. Waking it for every release
/// would cost each one a system call; this is also the longest a slot can lie idle beside it.
const NAP: Nanos = 200_000;

impl Core {
    pub(super) fn enqueue(&self, op: &mut Op, lane: &Lane) -> Step {
        if op.timeout == NEVER && !op.polled && self.would_deadlock(None) {
            return self.refuse(Refusal::Deadlock);
        }
        // First, so that whoever sees it waiting and moves a manual clock moves it for this wait.
        op.since = self.now();
        if !self.gate.add_waiter(self.config.max_waiters.unwrap_or(MAX_WAITERS)) {
            return self.refuse(Refusal::TooManyWaiters);
        }
        if !op.has_queued() {
            op.deadline = op.since.saturating_add(op.timeout);
        }
        let waiter =
            Waiter { lane: lane.index, since: op.since, polled: op.polled, cpu: sys::cpu() };
        self.member().map(Member::renew_welcome);
        let place = self.queue.join(waiter, self.member().map(Member::draw_ticket));
        let is_oldest = !self.queue.has_older(place);
        if let Some(member) = self.member() {
            self.begin_patrols(member, is_oldest, op.polled);
        }
        if is_oldest {
            self.serve(lane);
        } else if self.has_wires.load(SeqCst) {
            // Only as many are revoked as there were waiters.
            self.ask_to_shed(false);
        }
        op.stage = Stage::Waiting(place);
        Step::Wait
    }

    /// Blocks for a [`Step::Wait`], and gives the next step. After `slice` that is `Wait` again,
    /// with the place in the queue kept.
    ///
    /// # Safety
    /// `op` must have been begun on this pool.
    pub unsafe fn park(&self, op: &mut Op, slice: Option<Duration>) -> Step {
        self.while_waiting(op, |op, lane, place| {
            // It was not asked when it queued, as the thread's other tasks might have ended it.
            if std::mem::take(&mut op.polled)
                && op.timeout == NEVER
                && self.queue.standing(place).is_some_and(|is| is.grant.is_none())
                && self.refusal().is_none()
                && self.would_deadlock(Some(place))
            {
                self.give_up(lane, place, op.since);
                return self.refuse(Refusal::Deadlock);
            }
            let end = slice.map_or(NEVER, |slice| self.now().saturating_add(sys::nanos(slice)));
            self.sleep(op, lane, place, end)
        })
    }

    /// Looks at a [`Step::Wait`] without blocking. If that is the next step again, `waker` is woken
    /// when there is reason to poll, though not at the deadline. Without one, the calling
    /// thread's [descriptor](super::thread_descriptor) becomes readable.
    ///
    /// # Safety
    /// `op` must have been begun on this pool.
    pub unsafe fn poll(&self, op: &mut Op, waker: Option<&Waker>) -> Step {
        self.while_waiting(op, |op, lane, mut place| {
            loop {
                let step = self.watch(op, lane, &mut place, waker.unwrap_or(&lane.waker));
                if !matches!(step, Step::Wait) || !self.is_nudged(place) {
                    return step;
                }
                // Waking a task is cheap, so it takes no naps.
                self.queue.clear_nudge(place);
                self.serve(lane);
                if self.queue.standing(place).is_some_and(|is| is.grant.is_none()) {
                    return step;
                }
            }
        })
    }

    fn while_waiting(&self, op: &mut Op, next: impl FnOnce(&mut Op, &Lane, Place) -> Step) -> Step {
        self.advance(op, |op, lane, stage| {
            let Stage::Waiting(place) = stage else {
                self.pause(op, lane, stage);
                return Step::Failed(Refusal::Stale);
            };
            match next(op, lane, place) {
                Step::Wait if lane.chores() != 0 => Step::Chores,
                step => step,
            }
        })
    }

    /// Registers, and then looks: a wake-up after the look finds the waker. A permit that a shrink
    /// took back sends the acquire to a new `place`.
    fn watch(&self, op: &mut Op, lane: &Lane, place: &mut Place, waker: &Waker) -> Step {
        loop {
            if self.queue.standing(*place).is_some_and(|is| is.grant.is_none()) {
                self.queue.watch(*place, waker);
            }
            op.stage = Stage::Ended;
            let step = self.review(op, lane, *place);
            match op.stage {
                Stage::Waiting(next) if next != *place => *place = next,
                _ => return step,
            }
        }
    }

    fn is_nudged(&self, place: Place) -> bool {
        self.queue.standing(place).is_some_and(|is| is.nudged)
    }

    fn sleep(&self, op: &mut Op, lane: &Lane, mut place: Place, end: Nanos) -> Step {
        loop {
            lane.signal.lower(WOKEN);
            let step = self.watch(op, lane, &mut place, &lane.waker);
            if !matches!(step, Step::Wait) {
                return step;
            }
            let now = self.now();
            let leaving = now >= end || lane.chores() != 0;
            let mut until = op.deadline.min(end).min(self.patrol_while_parked(op.since));
            if self.is_nudged(place) {
                let impatient_at = op.since.saturating_add(self.patience);
                if leaving || now >= impatient_at || self.config.clock.is_some() {
                    self.queue.clear_nudge(place);
                } else {
                    until = until.min(impatient_at).min(now + NAP);
                }
                self.serve(lane);
            }
            if leaving {
                return Step::Wait;
            }
            let until = self.real_time(until);
            self.spin(lane, place, until);
            lane.signal.park(WOKEN | lane.heeds, until);
        }
    }

    /// Stays awake a moment, in which a hand-over needs no system call.
    fn spin(&self, lane: &Lane, place: Place, until: Nanos) {
        let until = until.min(sys::now() + sys::SPIN);
        self.queue.set_cpu(place, SPINNING);
        while sys::now() < until && lane.signal.read() & WOKEN == 0 {
            std::hint::spin_loop();
        }
        self.queue.set_cpu(place, sys::cpu());
    }

    /// Ends the wait if it is over.
    pub(super) fn review(&self, op: &mut Op, lane: &Lane, place: Place) -> Step {
        self.catch_up();
        let Some(standing) = self.queue.standing(place) else {
            return Step::Failed(Refusal::Stale);
        };
        if let Some(refusal) = self.refusal() {
            self.give_up(lane, place, op.since);
            return self.refuse(refusal);
        }
        if standing.grant.is_none() && (op.timeout == NEVER || self.now() < op.deadline) {
            op.stage = Stage::Waiting(place);
            return Step::Wait;
        }
        // A grant that lands between the look at the clock and here still counts.
        let Some((standing, grant)) = self.leave_queue(place, op.since) else {
            return Step::Failed(Refusal::Stale);
        };
        if standing.nudged {
            self.serve(lane);
        }
        let Some(held) = grant else {
            return self.refuse(Refusal::Timeout);
        };
        let is_permit = held.state.kind() == Kind::Promised;
        let kind = if is_permit { Kind::Creating } else { Kind::Leased };
        self.admit(op, lane, held.shift(lane.tag(kind)).expect("a grant is its waiter's alone"))
    }

    /// Leaves the queue, and passes a grant on. False if the wait had ended already.
    pub(super) fn give_up(&self, lane: &Lane, place: Place, since: Nanos) -> bool {
        let Some((standing, grant)) = self.leave_queue(place, since) else {
            return false;
        };
        if let Some(held) = grant {
            self.put_back(lane, held);
        }
        if grant.is_some() || standing.nudged {
            self.serve(lane);
        }
        true
    }

    fn leave_queue(&self, place: Place, since: Nanos) -> Option<(Standing, Option<Held>)> {
        let standing = self.queue.leave(place)?;
        if standing.grant.is_none() {
            self.gate.remove_waiter();
            self.queue_moved();
        }
        self.tally().waited(self.now().saturating_sub(since));
        let slot = standing.grant.map(|index| self.slots.get(index));
        Some((standing, slot.map(|slot| Held::new(slot, slot.state()))))
    }
}
