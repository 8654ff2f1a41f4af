//! Retiring idle slots where they lie: `evict`, `invalidate`, `close`, and the end of a pool or a lane.
//!
//! These only mark. The destroying is a chore, of the slot's worker if it is pinned.

use std::time::Duration;

use super::chores::{LEAVE, SWEEP};
use super::gate::CLOSED;
use super::lane::Lane;
use super::op::count_down;
use super::signal::WOKEN;
use super::slot::{CHORE, Kind, LINKED, NO_LANE, STALE, Slot, State, Tag};
use super::tally::Reason;
use super::{Core, worker};
use crate::sharing::Order;
use crate::sys::{self, Relaxed, SeqCst};

/// How [`Core::drain`] ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drained {
    /// No resource is left.
    Empty,
    /// Some are.
    Timeout,
    /// Do this worker's chores, and call it again.
    Chores,
}

impl Core {
    /// Marks a slot for destruction if it is idle, and gives the lane that it was idle in.
    pub(super) fn doom(&self, slot: &Slot, reason: Reason) -> Option<u32> {
        self.doom_if(slot, reason, |state| state.kind() == Kind::Idle)
    }

    pub(super) fn doom_if(
        &self,
        slot: &Slot,
        reason: Reason,
        test: impl Fn(State) -> bool,
    ) -> Option<u32> {
        let doom =
            |state: State| test(state).then(|| state.then(Tag::new(Kind::Doomed, state.lane())));
        let (permit, stowage) = (slot.permit.load(Relaxed), self.stowage(slot));
        let owner = slot.update(doom)?.lane();
        self.count_retired(stowage, reason);
        self.show_going(permit, true);
        self.assign(owner, SWEEP);
        if worker::lane_of(self).is_none_or(|lane| lane.index != owner) {
            self.consider_revoking();
        }
        Some(owner)
    }

    /// Retires every idle slot, of every member, and says how many of this pool's the caller may
    /// destroy.
    pub fn evict(&self) -> u32 {
        self.reach_budget();
        self.catch_up();
        let count = self.retire_idle(Reason::Evict, &|| true);
        if let Some(member) = self.member() {
            self.order_all(member, Order::Evict);
        }
        count
    }

    /// Retires this pool's own idle slots, as its end would, but leaves it open.
    pub fn empty(&self) {
        self.retire_idle(Reason::Shutdown, &|| true);
    }

    pub(super) fn retire_idle(&self, reason: Reason, is_due: &dyn Fn() -> bool) -> u32 {
        let mine = worker::lane_of(self).map(|lane| lane.index);
        let idle = |state: State| state.kind() == Kind::Idle && is_due();
        let owners = self.slots.iter().filter_map(|slot| self.doom_if(slot, reason, idle));
        owners.filter(|&owner| self.portable || Some(owner) == mine).count() as u32
    }

    /// Retires every resource that exists or is being made, in every member: idle ones now, the
    /// others on return.
    pub fn invalidate(&self) {
        self.reach_budget();
        match self.member() {
            Some(member) => self.order_all(member, Order::Invalidate),
            None => self.invalidate_own(&|| true),
        }
    }

    pub(super) fn invalidate_own(&self, is_due: &dyn Fn() -> bool) {
        let idle = |state: State| state.kind() == Kind::Idle && is_due();
        for slot in self.slots.iter() {
            let taint = |state: State| match state.kind() {
                Kind::Creating | Kind::Reserved | Kind::Leased | Kind::Checking => {
                    is_due().then_some(State(state.0 | STALE))
                }
                _ => None,
            };
            // It may go from held to idle and back between the two attempts.
            while self.doom_if(slot, Reason::Evict, idle).is_none()
                && slot.update(taint).is_none()
                && slot.state().has_live_resource()
                && is_due()
            {}
        }
    }

    /// Blocks until a closed pool has no resource left, or the worker has chores, or `timeout`
    /// runs out. What remains of that is written back.
    pub fn drain(&self, timeout: &mut Duration) -> Drained {
        let lane = self.lane();
        let deadline = self.now().saturating_add(sys::nanos(*timeout));
        loop {
            lane.signal.lower(WOKEN);
            *timeout = Duration::from_nanos(deadline.saturating_sub(self.now()));
            if self.is_empty() {
                return Drained::Empty;
            } else if lane.chores() != 0 {
                return Drained::Chores;
            } else if timeout.is_zero() {
                return Drained::Timeout;
            }
            lane.signal.park(WOKEN | lane.heeds, self.real_time(deadline));
        }
    }

    /// Has every worker that is asleep in this pool look again.
    pub(crate) fn wake_workers(&self) {
        self.queue.wake_all();
        let guard = worker::pin();
        self.lanes.iter(&guard).for_each(|lane| lane.signal.raise(WOKEN));
    }

    /// Fails the waiters and later acquires. Retires idle slots now, and leased ones on return.
    pub fn close(&self) {
        self.gate.set_for_good(CLOSED);
        self.wake_upkeep_task();
        self.queue.wake_all();
        self.empty();
        self.show_figure();
        self.queue_moved();
    }

    /// Whether [`close`](Self::close) has been called.
    pub fn is_closed(&self) -> bool {
        self.gate.read().has(CLOSED)
    }

    /// Closes the pool for good: each worker lets go of it with its next chores.
    pub fn dismiss(&self) {
        self.close();
        self.dismissed.store(true, SeqCst);
        let guard = worker::pin();
        for lane in self.lanes.iter(&guard) {
            self.ask(lane, LEAVE);
        }
    }

    /// Whether a caller has a lease, a wait or a pending step.
    pub fn is_in_use(&self) -> bool {
        let callers = |state: State| {
            !matches!(state.kind(), Kind::Vacant | Kind::Idle | Kind::Doomed | Kind::Revoked)
                && !state.has(CHORE)
        };
        // The queue first: a grant is on its slot before its waiter leaves the count.
        self.gate.read().waiters() > 0
            || self.slots.iter().any(|slot| callers(slot.state()))
            || self.paused.load(SeqCst) > 0
            || self.lanes.iter(&worker::pin()).any(|lane| lane.paused.load(SeqCst) > 0)
    }

    /// Runs `body`, during which the pool stays alive and [in use](Self::is_in_use).
    pub fn attend<R>(&self, body: impl FnOnce() -> R) -> R {
        let this = self.share();
        this.paused.fetch_add(1, SeqCst);
        let result = body();
        count_down(&this.paused);
        result
    }

    /// Whether another worker is in the middle of a chore.
    pub fn has_chore_elsewhere(&self) -> bool {
        let mine = worker::lane_of(self).map(|lane| lane.index);
        let mut states = self.slots.iter().map(Slot::state);
        states.any(|state| state.has(CHORE) && Some(state.lane()) != mine)
    }

    /// Whether the caller is in the middle of a step, further up its own stack.
    pub(super) fn is_held_by_caller(&self) -> bool {
        let mine = worker::lane_of(self).map(|lane| lane.index);
        let mut states = self.slots.iter().map(Slot::state);
        states.any(|state| state.has(CHORE) && Some(state.lane()) == mine)
    }

    /// Cancels the caller's waits and retires its slots, if the pool is pinned. The leased ones
    /// too, with `and_leases`.
    pub(crate) fn retire_own(&self, and_leases: bool) {
        let Some(lane) = worker::lane_of(self).filter(|_| !self.portable) else {
            return;
        };
        lane.ending.store(true, Relaxed);
        for (place, waiter) in self.queue.iter() {
            if waiter.lane == lane.index {
                self.give_up(lane, place, waiter.since);
            }
        }
        for slot in self.slots.iter() {
            self.doom_if(slot, Reason::Shutdown, |state| {
                let kind = state.kind();
                state.lane() == lane.index
                    && (kind == Kind::Idle || and_leases && kind == Kind::Leased)
            });
        }
    }

    /// Whether a slot is marked for `lane` to destroy. Whoever marked it may not have asked yet.
    pub(super) fn has_doomed_own(&self, lane: &Lane) -> bool {
        let doomed = |state: State| state.awaits_sweep() && state.lane() == lane.index;
        !self.portable && self.slots.iter().any(|slot| doomed(slot.state()))
    }

    /// Empties a lane that is ending. Pinned slots are refunded as they are, without being
    /// destroyed; portable ones move to the spare stack.
    pub(super) fn empty_lane(&self, lane: &Lane) {
        if self.portable {
            let linked = Tag::new(Kind::Idle, NO_LANE);
            while let Some(held) = lane.take(&self.slots, lane.tag(Kind::Reserved).with(CHORE)) {
                let slot = held.slot();
                slot.update(|state| Some(State(state.then(linked).0 | LINKED)));
                self.spare.push(slot.index, &slot.link);
                self.vet_shelved(slot);
            }
        } else {
            for slot in self.slots.iter() {
                let mine =
                    |state: State| state.lane() == lane.index && state.kind() != Kind::Vacant;
                if let Some(held) = self.claim_to_destroy(lane, slot, mine) {
                    self.refund(held);
                }
            }
            let idle = lane.take(&self.slots, lane.leased);
            debug_assert!(idle.is_none(), "only vacant records were left to unlink");
        }
    }
}
