//! *Chores*: work that one thread leaves for another, such as destroying a pinned resource.
//!
//! The requester adds the chore to a lane, and raises an event on the parker of that lane's thread.
//! The thread lowers the event while it does a chore, so that a pool call from inside one chore
//! does not start the next, and raises it again at the chore's end.

use super::Core;
use super::op::{AfterDestroy, Op, Stage, Step};
use super::worker::{self, Job};
use crate::queue::{WaitId, Waiter};
use crate::slots::{Kind, Lane, NO_LANE, SlotClaim, SlotTable, State};
use crate::sync::Events;
use crate::sync::thread::{self, Role};
use crate::sys::{Relaxed, SeqCst};
use crate::types::{Chores, Form};

impl Core {
    /// Asks the thread of `lane` for a chore.
    pub(crate) fn request(&self, lane: &Lane, chore: Chores) {
        let is_new = lane.chores.request(chore);
        // Ending a lane needs no step of the user's, so a call into any pool may do it.
        let is_leave = chore == Chores::LEAVE;
        lane.parker.raise(if is_leave { Events::CALLBACK_CHORES } else { self.form().event() });
        // A future does not sleep on the parker, and may be waiting for this very chore.
        let is_pinned_driver = !self.is_portable() && self.form() == Form::Callbacks;
        if is_new && is_pinned_driver && self.flags.waiters() > 0 {
            let is_task_here = |it: Waiter| it.is_polled() && it.lane == lane.index;
            self.queue.iter().filter(|id| is_task_here(id.waiter())).for_each(WaitId::wake);
        }
    }

    /// Gives a chore on a slot of the lane with index `owner` to a thread that can do it. `NO_LANE`
    /// stands for every lane.
    pub(super) fn assign(&self, owner: u32, chore: Chores) {
        if self.is_portable() && self.form() == Form::Callbacks {
            return self.request(self.lane(), chore);
        } else if self.is_portable() && thread::role() == Role::User {
            // The caller can do the chore too, once it has a lane.
            self.lane();
        }
        if self.is_portable() || owner == NO_LANE {
            self.slots.lanes.for_each(|lane| self.request(lane, chore));
        } else {
            self.slots.lanes.with(owner, |lane| self.request(lane, chore));
        }
    }

    /// Raises the calling thread's event if `lane` has chores left, and says whether it has.
    #[inline]
    pub(super) fn raise_chores_again(&self, lane: &Lane) -> bool {
        let has_chores = !(lane.chores.all() - Chores::LEAVE).is_empty();
        if has_chores {
            lane.parker.raise(self.form().event());
        }
        has_chores
    }

    /// Gives the caller the chore `CLEAN_UP` if there is an evicted slot that it should not leave
    /// to others, and says whether it did. That is one of its own pinned slots, for which the
    /// evicting thread may not have asked yet, or a portable slot, whose callback thread may be
    /// stuck.
    pub(super) fn request_own_clean_up(&self) -> bool {
        let lane = match self.is_portable() {
            true => (self.schedule.has_job() && thread::role() == Role::User).then(|| self.lane()),
            false => self.own_lane(),
        };
        let Some(lane) = lane else { return false };
        let any = self.slots.states().any(|state| self.may_destroy(lane, state));
        if any {
            self.request(lane, Chores::CLEAN_UP);
        }
        any
    }

    fn may_destroy(&self, lane: &Lane, state: State) -> bool {
        state.awaits_destruction() && self.slots.may_use(lane, state.lane())
    }

    /// Makes the chores that the maintenance thread has delegated the caller's own. False if there
    /// are none, which ends the pool's job.
    pub(crate) fn take_over_delegated_chores(&self) -> bool {
        let chores = self.schedule.take_delegated();
        if !chores.is_empty() {
            self.request(self.lane(), chores);
        }
        !chores.is_empty()
    }

    /// Begins the caller's next chore in this pool, in `op`. The maintenance thread does no chore,
    /// and delegates its own to a callback thread.
    pub fn next_chore(&self, op: &mut Op) -> Option<Step> {
        let lane = self.own_lane()?;
        self.process_member_events();
        let chores = lane.chores.begin() - Chores::LEAVE;
        if let Some(mask) = self.signal_mask.filter(|_| thread::role() == Role::Maintenance) {
            lane.chores.finish(chores);
            if !chores.is_empty() && self.schedule.delegate(chores) {
                worker::add_job(Job::Chores(self.share(), mask));
            }
            return None;
        }
        *op = Op::chore(lane);
        chores.iter().find_map(|chore| {
            let step = match chore {
                Chores::CLEAN_UP => self.clean_up(op, lane),
                Chores::SHED => self.shed(op, lane),
                Chores::SHED_FOR_MEMBER => self.shed_for_member(op, lane),
                Chores::REPORT_LEAKS => self.report_leak(op, lane),
                _ => self.refill(op, lane),
            };
            if step.is_none() {
                lane.chores.finish(chore);
            }
            step
        })
    }

    /// The chore `CLEAN_UP`. Each call gives the step for one slot that is evicted or due for a
    /// check.
    fn clean_up(&self, op: &mut Op, lane: &Lane) -> Option<Step> {
        if let Some(claim) = SlotTable::claim_oldest_evicted(lane) {
            return Some(self.destroy_evicted(op, claim));
        }
        let is_evicted = |state| self.may_destroy(lane, state);
        for index in lane.chores.cursor.load(Relaxed)..self.slots.records.len() {
            let Some(slot) = self.slots.records.find(index) else { continue };
            let step = match SlotTable::claim_to_destroy(lane, slot, is_evicted) {
                Some(claim) => Some(self.destroy_evicted(op, claim)),
                None if self.config.upkeep_task => None,
                None => (self.check_if_due(op, lane, slot))
                    .inspect(|_| lane.chores.is_checking.store(true, SeqCst)),
            };
            if step.is_some() {
                lane.chores.cursor.store(index + 1, Relaxed);
                return step;
            }
        }
        lane.chores.is_checking.store(false, SeqCst);
        None
    }

    /// Must precede the reuse of a record. A chore destroys a slot where it lies, and in an
    /// oldest-first lane the cell that it leaves would lend the record's next resource out of turn.
    pub(crate) fn keep_order(&self) {
        if let Some(lane) = self.own_lane().filter(|lane| lane.idle.compact_if_out_of_order()) {
            self.dispatch(lane);
        }
    }

    fn destroy_evicted(&self, op: &mut Op, claim: SlotClaim) -> Step {
        if claim.state.kind() == Kind::Revoked {
            self.sockets.forget_revoked(claim.index());
        }
        op.stage = Stage::Destroying(claim, AfterDestroy::Done);
        Step::Destroy(claim.slot().resource())
    }
}
