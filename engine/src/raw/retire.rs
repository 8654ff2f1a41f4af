//! Retiring idle slots where they lie: `evict` and `invalidate`.
//!
//! These only mark. The destroying is a chore, of the slot's worker if it is pinned.

use super::chores::SWEEP;
use super::slot::{Kind, STALE, Slot, State, Tag};
use super::tally::Reason;
use super::{Core, worker};
use crate::sharing::Order;
use crate::sys::Relaxed;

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
        let count = owners.filter(|&owner| self.portable || Some(owner) == mine).count();
        self.sweep_own_soon();
        count as u32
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
        self.sweep_own_soon();
    }
}
