//! The end of a lease: handing the slot over, shelving it, or destroying it.

use super::gate::CLOSED;
use super::lane::Lane;
use super::op::{After, Stage};
use super::serve::RESERVED;
use super::slot::{Held, Kind, Slot};
use super::tally::Reason;
use super::{Core, Lease, Op, Refusal, Returned, Step, Wait};
use crate::sys::SeqCst;

impl Core {
    /// Begins the release of a lease in `op`, from where the `hit` left it. Afterwards the worker
    /// may have chores.
    ///
    /// # Safety
    /// `lease` must be from this pool.
    pub unsafe fn release(&self, op: &mut Op, lease: Lease, hit: Returned) -> Step {
        if hit == Returned::No {
            return self.end_lease(op, lease, |op, lane| self.give_back(op, lane, lease.0));
        }
        *op = Op::default();
        self.vet_shelved(lease.0.slot());
        self.serve(self.lane());
        Step::Done
    }

    /// Begins the destruction of a leased resource in `op`.
    ///
    /// # Safety
    /// `lease` must be from this pool.
    pub unsafe fn discard(&self, op: &mut Op, lease: Lease) -> Step {
        self.end_lease(op, lease, |op, lane| {
            self.destroy(op, lane, lease.0, Reason::Discard, After::Done)
        })
    }

    fn end_lease(
        &self,
        op: &mut Op,
        lease: Lease,
        end: impl FnOnce(&mut Op, &Lane) -> Step,
    ) -> Step {
        let lane = self.lane();
        op.begin(lane, Wait::No);
        if !lease.0.is_current() || lease.0.state.kind() != Kind::Leased {
            Step::Failed(Refusal::Stale)
        } else if !self.portable && lease.0.state.lane() != lane.index {
            Step::Failed(Refusal::WrongThread)
        } else {
            end(op, lane)
        }
    }

    fn give_back(&self, op: &mut Op, lane: &Lane, mut held: Held) -> Step {
        if self.gate.read().has(CLOSED) {
            return self.destroy(op, lane, held, Reason::Shutdown, After::Done);
        }
        let mut overtaken = None;
        while let Some((place, waiter)) = self.next_to_serve() {
            if !self.can_hand_over(lane, waiter) {
                return self.destroy(op, lane, held, Reason::Rebalance, After::Done);
            } else if self.keeps_from(waiter) {
                overtaken = Some(place);
                break;
            }
            let Some(reserved) = held.shift(RESERVED) else {
                return Step::Failed(Refusal::Stale);
            };
            if self.grant(place, reserved) {
                return Step::Done;
            }
            held = reserved;
        }
        if !self.shelve(lane, held) {
            return Step::Failed(Refusal::Stale);
        }
        if !overtaken.is_some_and(|place| self.queue.nudge(place)) {
            self.serve(lane);
        }
        Step::Done
    }

    /// Makes a slot idle in `lane`. The caller then serves the queue. False if the claim is
    /// outdated.
    pub(super) fn shelve(&self, lane: &Lane, held: Held) -> bool {
        let shelved = lane.shelve(held).is_some();
        if shelved {
            self.vet_shelved(held.slot());
        }
        shelved
    }

    /// Retires a slot that became idle behind the back of `close`.
    pub(super) fn vet_shelved(&self, slot: &Slot) {
        if self.gate.read().has(CLOSED) {
            self.doom(slot, Reason::Shutdown);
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
        self.tally.evicted(reason);
        op.stage = Stage::Destroying(held, after);
        Step::Destroy(held.slot().resource())
    }

    /// Takes the end of a [`Step::Destroy`].
    pub(super) fn destroyed(&self, lane: &Lane, held: Held, after: After) -> Step {
        match after {
            _ if !self.refund(lane, held) => Step::Failed(Refusal::Stale),
            After::Done => Step::Done,
            After::Fail(refusal) => Step::Failed(refusal),
        }
    }

    /// Frees the permit of a slot with no resource, for the next waiter. False if the claim is
    /// outdated.
    pub(super) fn refund(&self, lane: &Lane, held: Held) -> bool {
        let freed = self.free_permit(held);
        if freed {
            self.serve_permits(lane);
        }
        freed
    }

    pub(super) fn free_permit(&self, held: Held) -> bool {
        // The record first, so that whoever gets the permit finds it and allocates no other.
        let vacated = self.slots.vacate(held);
        if vacated {
            self.wanted.store(false, SeqCst);
            self.budget.refund();
        }
        vacated
    }
}
