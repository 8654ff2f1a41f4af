//! Giving capacity to waiters.

use super::Core;
use super::chores::SHED;
use super::gate::CLOSED;
use super::lane::Lane;
use super::queue::{Place, SPINNING, Waiter};
use super::slot::{Held, Kind, NO_LANE, Tag};
use crate::sys::{self, Nanos, SeqCst};

/// A grant names no lane until its waiter takes it, so a lane that ends leaves it alone.
pub(super) const RESERVED: Tag = Tag::new(Kind::Reserved, NO_LANE);
pub(super) const PROMISED: Tag = Tag::new(Kind::Promised, NO_LANE);

/// How long a nudged task may leave slots idle before the maintenance thread serves in its place.
const STALL: Nanos = 10_000_000;

impl Core {
    /// The fairness rule: a running caller may go first while the oldest waiter is still patient.
    /// A pinned pool is strict, since a slot left idle there is out of the waiter's reach.
    pub(super) fn may_overtake(&self, head: Waiter) -> bool {
        self.portable && self.now().saturating_sub(head.since) < self.patience
    }

    /// Whether a release leaves its slot to be overtaken. It hands over before it has to when that
    /// is cheap: to a waiter that is spinning, or that can take over this very core.
    pub(super) fn keeps_from(&self, mut head: Waiter) -> bool {
        if !head.polled && head.cpu == sys::cpu() {
            head.since = head.since.saturating_sub(self.patience / 8);
        }
        head.cpu != SPINNING && self.may_overtake(head)
    }

    /// Whether `lane`'s slots can be handed to `waiter` as they are.
    pub(super) fn can_hand_over(&self, lane: &Lane, waiter: Waiter) -> bool {
        self.portable || waiter.lane == lane.index
    }

    /// Grants idle slots and free permits in arrival order, until those or the waiters run out.
    pub(super) fn serve(&self, lane: &Lane) {
        while let Some((place, waiter)) = self.next_to_serve() {
            let idle = self.can_hand_over(lane, waiter);
            let idle = idle.then(|| self.take_idle(lane, RESERVED)).flatten();
            let Some(held) = idle.or_else(|| self.take_permit(PROMISED, Some(place))) else {
                self.ask_to_shed(false);
                break;
            };
            self.grant_or_put_back(lane, place, held);
        }
        self.queue_moved();
    }

    /// As [`serve`](Self::serve), for a caller that freed only a permit: it walks no lanes.
    pub(super) fn serve_permits(&self) {
        if let Some(member) = self.member() {
            return self.serve_from_ledger(member, false);
        }
        while self.next_to_serve().is_some_and(|(place, _)| self.grant_permit(place)) {}
    }

    /// False if there is no permit for the waiter at `place`.
    pub(super) fn grant_permit(&self, place: Place) -> bool {
        let held = self.take_permit(PROMISED, Some(place));
        held.inspect(|&held| _ = self.grant(place, held) || self.free_permit(held)).is_some()
    }

    /// Follows each change of the oldest waiter, which a named pool shows in its ledger.
    #[inline]
    pub(super) fn queue_moved(&self) {
        if let Some(member) = self.member() {
            self.serve_from_ledger(member, false);
        }
    }

    /// Hands the duty to serve to the oldest waiter. False if its wait has ended.
    pub(super) fn nudge(&self, place: Place, waiter: Waiter) -> bool {
        let nudged = self.queue.nudge(place);
        // A future can be woken and then never polled. That may strand one slot, but no more.
        if waiter.polled
            && !self.nudged_a_task.load(SeqCst)
            && !self.nudged_a_task.swap(true, SeqCst)
        {
            self.visit_by(self.now() + STALL);
        }
        nudged
    }

    pub(super) fn next_to_serve(&self) -> Option<(Place, Waiter)> {
        let gate = self.gate.read();
        let open = gate.waiters() > 0 && !gate.has(CLOSED);
        open.then(|| self.queue.head()).flatten()
    }

    pub(super) fn grant_or_put_back(&self, lane: &Lane, place: Place, held: Held) {
        if !self.grant(place, held) {
            self.put_back(lane, held);
        }
    }

    pub(super) fn grant(&self, place: Place, held: Held) -> bool {
        let granted = self.queue.grant(place, held.slot().index);
        if granted {
            self.gate.remove_waiter();
            self.queue.wake(place);
        }
        granted
    }

    /// Frees a grant that nobody took. The caller then serves the queue.
    pub(super) fn put_back(&self, lane: &Lane, held: Held) {
        if held.state.kind() == Kind::Promised {
            self.free_permit(held);
        } else {
            self.shelve(lane, held);
        }
    }

    /// Asks every worker with idle pinned slots to give one up. Asking only one would leave the
    /// waiter stuck if that one were asleep.
    pub(super) fn ask_to_shed(&self, for_a_try: bool) {
        if self.portable {
            return;
        }
        let guard = super::worker::pin();
        for lane in self.lanes.iter(&guard).filter(|lane| lane.may_have_idle()) {
            if for_a_try {
                self.wanted.store(true, SeqCst);
            }
            self.ask(lane, SHED);
            self.consider_revoking();
        }
    }
}
