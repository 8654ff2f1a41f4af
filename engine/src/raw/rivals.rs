//! A named pool's side of its ledger: acting on what other members did, and giving way to them.
//!
//! The rule against lost wake-ups is the local one. A member shows its oldest waiter and then looks
//! for a permit; whoever frees a permit then looks for the oldest waiter shown. A **rival** is
//! another member's waiter.

use std::sync::Arc;

use super::cargo::Stowage;
use super::chores::{GIVE_WAY, SHED};
use super::gate::{ALERTS, BREAKER, NEWS, ORDERS, OVER, RIVALS};
use super::lane::Lane;
use super::op::After;
use super::queue::Place;
use super::slot::{Kind, Slot, State};
use super::tally::Reason;
use super::{Core, Op, Step, worker};
use crate::maintenance;
use crate::sharing::{Member, Order};
use crate::sys::{NEVER, Nanos, PATROL, SeqCst};

impl Core {
    /// Acts on whatever other members have told this one. Every slow path begins here.
    #[inline]
    pub(super) fn catch_up(&self) {
        if let Some(member) = self.member()
            && self.gate.read().has(ALERTS)
        {
            self.read_news(member);
        }
    }

    #[cold]
    fn read_news(&self, member: &Member) {
        // The flag stays up until the work is done, so no hit can come between.
        while self.gate.read().has(ORDERS) || member.has_orders() {
            member.obey(Order::Invalidate, |is_due| self.invalidate_own(is_due));
            member.obey(Order::Evict, |is_due| _ = self.retire_idle(Reason::Evict, is_due));
            self.gate.mirror(ORDERS, || member.has_orders());
        }
        if self.gate.clear(NEWS) {
            self.mirror_breaker();
            if self.gate.read().has(BREAKER) && self.breaker().has_tripped() {
                self.queue.wake_all();
            }
            self.want_refill();
        }
        if self.gate.read().has(OVER) {
            self.trim();
        }
        self.serve_permits();
    }

    /// The caller's other pools that share this one's budget.
    pub(super) fn siblings(&self) -> impl Iterator<Item = Arc<Self>> {
        let ledger = |core: &Self| core.member().map(|member| Arc::as_ptr(&member.ledger));
        let own = ledger(self);
        let is_sibling = move |core: &Self| !std::ptr::eq(core, self) && ledger(core) == own;
        own.into_iter().flat_map(move |_| worker::pools(is_sibling))
    }

    /// Has every member do something. The caller's own pools have it marked on return.
    pub(super) fn order_all(&self, member: &Member, order: Order) {
        member.order(order);
        member.announce(ORDERS);
        self.catch_up_with_siblings();
    }

    pub(super) fn catch_up_with_siblings(&self) {
        self.catch_up();
        self.siblings().for_each(|sibling| sibling.catch_up());
    }

    /// Asks another pool of the caller's for an idle slot's permit, and says if there is one. A
    /// caller that may wait leaves alone those that can be sent to it.
    pub(super) fn ask_siblings(&self, may_wait: bool) -> bool {
        let takes_connections = may_wait && self.config.moving;
        self.siblings().any(|sibling| {
            let lane = sibling.lane();
            let has_idle = sibling.slots.iter().any(|slot| {
                sibling.is_own_idle(lane, slot.state())
                    && !(takes_connections && sibling.stowage(slot) == Stowage::Packed)
            });
            if has_idle {
                sibling.wanted.store(true, SeqCst);
                sibling.ask(lane, SHED);
            }
            has_idle
        })
    }

    fn is_own_idle(&self, lane: &Lane, state: State) -> bool {
        state.kind() == Kind::Idle && self.may_handle(lane, state)
    }

    /// [`serve_permits`](Self::serve_permits) for a member. A patrol also takes back the promise
    /// that its oldest waiter has had, and calls for permits again.
    pub(super) fn serve_from_ledger(&self, member: &Member, patrolling: bool) {
        let mut is_news = false;
        loop {
            let oldest = self.show_oldest(member, !patrolling, &mut is_news);
            let Some(place) = oldest else { break member.pass_on() };
            if !self.grant_permit(place) {
                if patrolling {
                    member.call_for_permits();
                } else if is_news {
                    member.call_for_a_waiter();
                }
                break;
            }
        }
        self.heed_rivals(member);
    }

    /// The last thread to write the want checks the queue afterwards.
    fn show_oldest(
        &self,
        member: &Member,
        keep_promise: bool,
        changed: &mut bool,
    ) -> Option<Place> {
        loop {
            let head = self.next_to_serve();
            head.inspect(|(_, waiter)| member.show_waiting_since(waiter.since));
            let oldest = head.map(|(place, _)| place);
            if !member.show_want(oldest.map(Place::ticket), keep_promise) {
                if self.oldest_ticket() == oldest.map(Place::ticket) {
                    return oldest;
                }
            } else {
                *changed = true;
            }
        }
    }

    pub(super) fn oldest_ticket(&self) -> Option<u64> {
        self.next_to_serve().map(|(place, _)| place.ticket())
    }

    /// While there are rivals: sends them idle slots, or has each shed or revoked after its grace.
    fn heed_rivals(&self, member: &Member) {
        let has_rivals = || self.permits() > 0 && member.has_rivals();
        self.gate.mirror(RIVALS, has_rivals);
        if !self.gate.read().has(RIVALS) {
            return;
        }
        for slot in self.slots.iter() {
            let state = slot.state();
            match (state.kind(), self.grace_until(slot)) {
                (Kind::Idle, _) if self.ship(slot, |is| is.kind() == Kind::Idle) => {
                    self.gate.mirror(RIVALS, has_rivals);
                }
                (Kind::Idle, _) if !self.gate.read().has(RIVALS) => return,
                (Kind::Idle, Some(until)) => self.visit_by(until),
                (Kind::Idle, None) => {
                    self.assign(state.lane(), GIVE_WAY);
                    self.consider_revoking();
                }
                (Kind::Doomed, _) => self.consider_revoking(),
                _ => {}
            }
        }
    }

    /// Whether a slot is to be destroyed for a rival that is older than every waiter here.
    #[inline]
    pub(super) fn gives_way(&self, slot: &Slot) -> bool {
        let promised = self.gate.read().has(RIVALS)
            && self.grace_until(slot).is_none()
            && self.member().is_some_and(|member| {
                let could_move = self.stowage(slot) == Stowage::Packed;
                member.promise(self.oldest_ticket(), could_move)
            });
        if promised {
            self.pause_shared_refill();
        }
        promised
    }

    /// The chore of giving an idle slot up for a rival.
    pub(super) fn shed_for_rival(&self, op: &mut Op, lane: &Lane) -> Option<Step> {
        self.member()?;
        let idle = |state| self.is_own_idle(lane, state);
        let slot = self.slots.iter().find(|slot| idle(slot.state()) && self.gives_way(slot))?;
        // If it has just gone, the rival's next patrol takes the promise back.
        let held = slot.claim(op.tag(lane, Kind::Checking), idle)?;
        Some(self.destroy(op, lane, held, Reason::Rebalance, After::Done))
    }

    /// For a waiter that has just joined a member's queue.
    pub(super) fn begin_patrols(&self, member: &Member, is_oldest: bool, polled: bool) {
        member.listen();
        if is_oldest {
            member.patrol_at.store(self.now().saturating_add(PATROL), SeqCst);
        }
        if polled {
            self.visit_by(member.patrol_at.load(SeqCst));
        }
    }

    /// When a parked caller must wake for a patrol. Most waits end before the first, and so cost the
    /// maintenance thread nothing; it takes over the later ones.
    #[inline]
    pub(super) fn patrol_while_parked(&self, since: Nanos) -> Nanos {
        let next = self.patrol();
        if next == NEVER || self.now() < since + PATROL || !maintenance::keep_running() {
            return next;
        }
        self.visit_by(next);
        NEVER
    }

    /// Does what a process that died or stopped may have left undone, if it is time to. Gives the
    /// time of the next patrol.
    #[inline]
    pub(super) fn patrol(&self) -> Nanos {
        let Some(member) = self.member().filter(|_| self.gate.read().waiters() > 0) else {
            return NEVER;
        };
        let now = self.now();
        let next = |at| (now >= at).then(|| now.saturating_add(PATROL));
        if member.patrol_at.fetch_update(SeqCst, SeqCst, next).is_ok() {
            member.ledger.sweep();
            member.reclaim_gift();
            member.renew_welcome();
            self.serve_from_ledger(member, true);
        }
        member.patrol_at.load(SeqCst)
    }
}
