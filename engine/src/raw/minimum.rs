//! Keeping a pool at its minimum.

use super::chores::REFILL;
use super::gate::{BREAKER, CLOSED};
use super::lane::Lane;
use super::slot::{Kind, NO_LANE};
use super::{Core, Op, Step, worker};
use crate::BreakerState;
use crate::sys::{Nanos, Relaxed, SeqCst};

/// After a failed create, only acquires try again for this long: refilling must not be a storm.
const REFILL_PAUSE: Nanos = 1_000_000_000;

impl Core {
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

    /// A permit that was given up for a try must not go straight back into the minimum.
    pub(super) fn pause_shared_refill(&self) {
        if self.member().is_some() {
            self.delay_refill();
        }
    }
}
