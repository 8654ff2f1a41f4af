//! A member's oldest waiter: publishing it, asking the holders for a permit, and claiming the
//! demand of another member in order to meet it.

use super::layout::{DemandFlags, PermitFlags};
use super::member::Member;
use super::segment::RemoteWaiter;
use crate::queue::Ticket;
use crate::sys::{Nanos, Relaxed, SeqCst};
use crate::types::PoolFlags;

impl Member {
    pub fn draw_ticket(&self) -> Ticket {
        self.accept_connections();
        self.next_ticket()
    }

    /// As [`draw_ticket`](Self::draw_ticket), for an acquire that does not queue yet.
    pub fn next_ticket(&self) -> Ticket {
        Ticket::draw(&self.layout().next_ticket)
    }

    pub fn publish_waiting_since(&self, time: Nanos) {
        let published = &self.layout().waiting_since[self.id.index()];
        if published.load(Relaxed) != time {
            published.store(time, Relaxed);
        }
    }

    /// Publishes the ticket of the member's oldest waiter, and says whether that changed the
    /// demand. The caller then looks for a permit, reserved or free.
    pub fn publish_demand(&self, ticket: Option<Ticket>, keeps_claim: bool) -> bool {
        let demand = ticket.map_or(0, |ticket| ticket.with(DemandFlags::WAITING.bits()));
        let kept = if keeps_claim { demand | DemandFlags::CLAIMED.bits() } else { demand };
        let publish = |word| (word != demand && word != kept).then_some(demand);
        self.layout().demands[self.id.index()].fetch_update(SeqCst, SeqCst, publish).is_ok()
    }

    /// Asks every other member that holds a permit to give one up.
    pub fn ask_all_holders(&self) {
        self.ask_holders(usize::MAX);
    }

    /// Asks on behalf of a new waiter. Where keys differ this wakes only the waiter's supplier.
    /// Otherwise, where connections move, any holder will do. So this wakes only one holder for
    /// each member that waits; of two members that begin together, one counts the other. If that
    /// holder has stopped, or its connection cannot move, the first recovery poll asks them all.
    pub fn ask_for_waiter(&self) {
        if self.refer_own_waiter() {
            return self.ask_holders(0);
        } else if self.in_flight.is_none() || !self.got_connection.load(Relaxed) {
            return self.ask_all_holders();
        }
        let layout = self.layout();
        self.ask_holders(layout.member_indices().filter(|&it| layout.has_demand(it)).count());
    }

    /// Asks on behalf of a try that was refused, if another member has an idle slot.
    pub fn ask_for_try(&self) {
        let layout = self.layout();
        let mut others = layout.held_permits().filter(|permit| permit.holder != self.id);
        if others.any(|it| {
            !it.has(PermitFlags::RESERVED) && layout.permit_lines[it.index].stats.is_idle()
        }) {
            layout.try_refused.store(1, SeqCst);
            self.ask_all_holders();
        }
    }

    /// Sets `REMOTE_WAITERS` for each holder, and wakes up to `idle_to_wake` of those with an idle
    /// slot, which may be asleep. A release marks its slot idle and then reads its flags, so either
    /// the release sees the flag or this sees the idle slot. That does not hold for a biased lane,
    /// so a holder that may have one is always woken.
    fn ask_holders(&self, mut idle_to_wake: usize) {
        let layout = self.layout();
        for permit in layout.held_permits().filter(|permit| permit.holder != self.id) {
            let flags = self.budget.set_flags(permit.holder, PoolFlags::REMOTE_WAITERS);
            if permit.has(PermitFlags::RESERVED) || flags.contains(PoolFlags::BIASED) {
                self.budget.notify(permit.holder);
            } else if idle_to_wake > 0 && layout.permit_lines[permit.index].stats.is_idle() {
                self.budget.notify(permit.holder);
                idle_to_wake -= 1;
            }
        }
    }

    /// Whether another member has a waiter.
    pub fn others_wait(&self) -> bool {
        self.budget.waiters(Some(self.id), DemandFlags::empty()).next().is_some()
    }

    /// Whether another member needs a permit that nobody is providing.
    pub fn has_unmet_demand(&self) -> bool {
        self.layout().try_refused.load(SeqCst) != 0
            || self.budget.waiters(Some(self.id), DemandFlags::MET).next().is_some()
    }

    /// The same, without the waiters whose level is held back.
    pub fn has_admitted_demand(&self) -> bool {
        self.layout().try_refused.load(SeqCst) != 0
            || self.budget.oldest_waiter(Some(self.id), DemandFlags::MET).is_some()
    }

    /// Undertakes to destroy a resource for a remote waiter that is older than `ticket`, or for a
    /// refused try. A connection that `can_move` is not destroyed for a waiter that would accept
    /// it, and no resource for a waiter that can be sent a matching connection.
    pub fn claim_demand(&self, ticket: Option<Ticket>, can_move: bool) -> bool {
        let needs_permit = |waiter| match can_move {
            true => !self.accepts_connection(waiter),
            false => !self.defers_to_match(waiter),
        };
        self.claim_demand_if(ticket, needs_permit).is_some()
            || ticket.is_none() && self.layout().try_refused.swap(0, SeqCst) != 0
    }

    /// Claims the oldest unmet demand, if its waiter is older than `ticket` and passes `test`.
    pub(super) fn claim_demand_if(
        &self,
        ticket: Option<Ticket>,
        test: impl Fn(RemoteWaiter) -> bool,
    ) -> Option<RemoteWaiter> {
        loop {
            let waiter = self.budget.oldest_waiter(Some(self.id), DemandFlags::MET)?;
            if ticket.is_some_and(|own| own.is_older_than(waiter.ticket())) || !test(waiter) {
                return None;
            } else if self.budget.flag_demand(waiter, DemandFlags::CLAIMED) {
                return Some(waiter);
            }
        }
    }

    /// Withdraws a claim, and asks the other holders to step in.
    pub fn withdraw_claim(&self, RemoteWaiter { member, demand }: RemoteWaiter) {
        let (word, claimed) = (&self.layout().demands[member.index()], DemandFlags::CLAIMED.bits());
        let _ = word.compare_exchange(demand | claimed, demand, SeqCst, SeqCst);
        self.ask_all_holders();
    }
}
