//! Peers that are slow or silent: deadlines for the calls that wait for one, longer lingers for one
//! that is still working, and tags for one whose client has died.

use std::time::Duration;

use super::Core;
use crate::metrics::EvictReason;
use crate::slots::{Kind, Slot, State};
use crate::sys::{self, Nanos, SeqCst};
use crate::types::Resource;

/// How long the health check of a resource with a connection may take.
const LONGEST_CHECK: Nanos = 5_000_000_000;

impl Core {
    /// The slot of a pinned resource that the calling thread has leased, or is doing a step on.
    fn held_slot(&self, resource: Resource) -> Option<&Slot> {
        let lane = self.own_lane_index().filter(|_| !self.is_portable())?;
        let is_held = |state: State| {
            matches!(state.kind(), Kind::Leased | Kind::Checking | Kind::Destroying)
                && state.lane() == lane
        };
        self.slots.iter().find(|slot| is_held(slot.state()) && slot.resource() == resource)
    }

    /// Gives its connection another linger time, for a pinned resource that the calling thread
    /// holds and is about to destroy. The destroying thread then waits for none of that time.
    pub fn set_linger(&self, resource: Resource, linger: Duration) {
        if let Some(slot) = self.held_slot(resource) {
            self.sockets.set_linger(slot.index, sys::nanos(linger));
        }
    }

    /// Has the connection of a pinned resource that the calling thread holds shut down, unless
    /// [`end_call`](Self::end_call) follows within `limit`. That ends any read or write on it.
    pub fn begin_call(&self, resource: Resource, limit: Duration) {
        if let Some(slot) = self.held_slot(resource) {
            self.limit_call(slot, sys::nanos(limit));
        }
    }

    /// False if the call took too long, so that the resource has to be destroyed.
    pub fn end_call(&self, resource: Resource) -> bool {
        self.held_slot(resource).is_none_or(|slot| self.end_call_on(slot))
    }

    /// Leaves a tag on the shared permit of a pinned resource that the calling thread holds, and
    /// gives the tag that was there. That outlives its process. 0 is no tag.
    pub fn swap_session_tag(&self, resource: Resource, tag: u64) -> u64 {
        let held = self.budget.member().zip(self.held_slot(resource));
        held.map_or(0, |(member, slot)| member.swap_session_tag(slot.permit(), tag))
    }

    pub(super) fn limit_check(&self, slot: &Slot) {
        self.limit_call(slot, LONGEST_CHECK);
    }

    fn limit_call(&self, slot: &Slot, limit: Nanos) {
        let deadline = self.clock.now().saturating_add(limit);
        if self.sockets.begin_call(slot.index, deadline) {
            self.visit_by(deadline);
        }
    }

    /// False if the call took too long. The idle slots are then evicted untested, since a silent
    /// peer would cost each of them as long.
    pub(super) fn end_call_on(&self, slot: &Slot) -> bool {
        let is_in_time = self.sockets.end_call(slot.index);
        for other in (!is_in_time).then(|| self.slots.idle()).into_iter().flatten() {
            other.is_due_for_check.store(false, SeqCst);
            self.evict_if(other, EvictReason::Unhealthy, State::is_available);
        }
        is_in_time
    }

    /// Shuts down the connections whose calls are overdue. Maintenance thread only.
    pub(super) fn end_overdue_calls(&self, now: Nanos) {
        if self.sockets.has_any() {
            let deadlines = self.slots.iter().map(|it| self.sockets.end_if_overdue(it.index, now));
            deadlines.min().map(|next| self.schedule.request_by(next));
        }
    }
}
