//! An acquire that missed: finding a slot or a permit, and making the resource.

use super::gate::CLOSED;
use super::lane::Lane;
use super::op::{After, Stage};
use super::slot::{Held, Kind, Tag};
use super::tally::Reason;
use super::{Core, Lease, Op, Refusal, Reply, Step, Wait};

impl Core {
    /// Begins an acquire in `op`.
    pub fn acquire(&self, op: &mut Op, wait: Wait) -> Step {
        let lane = self.lane();
        op.begin(lane, wait);
        self.seek(op, lane)
    }

    pub(super) fn seek(&self, op: &mut Op, lane: &Lane) -> Step {
        if lane.chores() != 0 && !op.did_chores {
            return self.do_chores(op);
        }
        if let Some(refusal) = self.refusal() {
            return self.refuse(refusal);
        }
        if let Some(held) = self.find(op, lane) {
            return self.admit(op, held);
        }
        // Called from a chore, the worker may be sitting on the very permits that it needs.
        if !op.did_chores && self.remind(lane) {
            return self.do_chores(op);
        }
        if op.timeout > 0 {
            return self.enqueue(op, lane);
        }
        self.ask_to_shed(true);
        self.refuse(Refusal::Saturated)
    }

    fn do_chores(&self, op: &mut Op) -> Step {
        op.did_chores = true;
        op.stage = Stage::Chores;
        Step::Chores
    }

    /// Why nobody may be served now.
    pub(super) fn refusal(&self) -> Option<Refusal> {
        self.gate.read().has(CLOSED).then_some(Refusal::Closed)
    }

    pub(super) fn refuse(&self, refusal: Refusal) -> Step {
        self.tally.refused(refusal);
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
        self.take_idle(lane, lane.leased).or_else(|| self.take_permit(lane.tag(Kind::Creating)))
    }

    /// An idle slot of the caller's own or, in a portable pool, anyone's.
    pub(super) fn take_idle(&self, lane: &Lane, tag: Tag) -> Option<Held> {
        let own = lane.take(&self.slots, tag);
        if own.is_some() || !self.portable {
            return own;
        }
        let guard = super::worker::pin();
        let mut lanes = self.lanes.iter(&guard);
        // The spare stack comes last, since that is where a lane that ends moves its slots.
        lanes
            .find_map(|victim| victim.steal(&self.slots, tag))
            .or_else(|| self.slots.take(&self.spare, tag))
    }

    pub(super) fn take_permit(&self, tag: Tag) -> Option<Held> {
        self.budget.try_take().then(|| self.slots.occupy(tag))
    }

    /// Goes on with a slot that is now leased to the caller, or a permit that is its to fill.
    pub(super) fn admit(&self, op: &mut Op, held: Held) -> Step {
        if held.state.kind() == Kind::Creating {
            op.stage = Stage::Creating(held);
            return Step::Create;
        }
        held.slot().count_use();
        Step::Leased(Lease(held))
    }

    /// Takes the outcome of a [`Step::Create`].
    pub(super) fn commit(&self, op: &mut Op, lane: &Lane, held: Held, reply: Reply) -> Step {
        let Reply::Made(resource) = reply else {
            return match self.refund(lane, held) {
                true => self.refuse(Refusal::CreateFailed),
                false => Step::Failed(Refusal::Stale),
            };
        };
        let Some(held) = held.shift(lane.leased) else {
            return Step::Failed(Refusal::Stale);
        };
        // Nobody else reads a leased slot's resource.
        held.slot().set_resource(resource);
        self.tally.created();
        if self.gate.read().has(CLOSED) {
            self.tally.refused(Refusal::Closed);
            return self.destroy(op, lane, held, Reason::Shutdown, After::Fail(Refusal::Closed));
        }
        self.watch_ages();
        self.admit(op, held)
    }
}
