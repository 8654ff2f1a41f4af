//! What an event loop asks about its thread's waits, and who could end them.

use std::sync::Arc;

use super::gate::{BREAKER, CLOSED};
use super::op::Stage;
use super::queue::Place;
use super::slot::Kind;
use super::{Core, Op};

impl Op {
    /// Names its wait, if it is at one. Of two such numbers from one pool, the wrapping difference
    /// says which arrived first.
    pub fn wait_id(&self) -> Option<u64> {
        let Stage::Waiting(place) = self.stage else { return None };
        Some(place.to_word())
    }
}

impl Core {
    /// Whether a wait should be polled now, its deadline aside. It changes nothing: a grant stays
    /// reserved. If not, the calling thread's descriptor becomes readable when it should.
    pub fn is_due(&self, wait_id: u64) -> bool {
        let Some(place) = self.queue.place_of(wait_id) else { return true };
        let is_due = |place: Place| {
            let gate = self.gate.read();
            self.queue.standing(place).is_none_or(|is| is.grant.is_some() || is.nudged)
                || gate.has(CLOSED)
                || gate.has(BREAKER) && self.breaker().has_tripped()
        };
        is_due(place) || {
            self.queue.watch(place, &self.lane().waker);
            is_due(place)
        }
    }

    /// Whether anybody but the calling thread could free a permit for this pool, or ring for a chore
    /// that does.
    pub fn depends_on_others(&self) -> bool {
        let (mine, mut held) = (self.lane().index, 0);
        for state in self.slots.iter().map(|slot| slot.state()) {
            held += u32::from(match state.kind() {
                // Another thread may be half-way through granting a permit.
                Kind::Vacant | Kind::Revoked | Kind::Promised => false,
                // The waiter missed it because another thread retired it, and the chore follows.
                Kind::Idle | Kind::Doomed => false,
                // A grant names no lane.
                Kind::Reserved => !self.has_other_workers(mine),
                _ => state.lane() == mine,
            });
        }
        self.portable || held < self.budget.read().1
    }

    fn has_other_workers(&self, mine: u32) -> bool {
        self.lanes.iter(&super::worker::pin()).any(|lane| lane.index != mine)
    }

    /// Whether a wait that blocks this thread could never end: every permit is in its own hands, or
    /// owed to its other waits, which cannot run meanwhile. `own` is the wait's place, if it has
    /// one already.
    pub(super) fn would_deadlock(&self, own: Option<Place>) -> bool {
        let add = |(held, limit): (u32, u32), sibling: Arc<Self>| {
            let figure = if sibling.is_closed() { limit } else { sibling.budget.read().1 };
            Some((held + sibling.held_by_caller(None)?, limit.min(figure)))
        };
        let own = self.held_by_caller(own).map(|held| (held, self.budget.read().1));
        let all = own.and_then(|own| self.siblings().try_fold(own, add));
        all.is_some_and(|(held, limit)| held >= limit)
    }

    /// How many permits the caller holds or has queued for, unless it can give one up by itself.
    fn held_by_caller(&self, except: Option<Place>) -> Option<u32> {
        if self.portable {
            return None;
        }
        let mine = self.lane().index;
        let waits =
            self.queue.iter().filter(|&(place, it)| it.lane == mine && Some(place) != except);
        let mut own = self.slots.iter().map(|slot| slot.state()).filter(|it| it.lane() == mine);
        own.try_fold(waits.count() as u32, |held, state| match state.kind() {
            Kind::Idle | Kind::Doomed => None,
            // A new record names lane 0.
            Kind::Vacant | Kind::Revoked => Some(held),
            _ => Some(held + 1),
        })
    }
}
