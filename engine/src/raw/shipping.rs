//! Sending idle connections to rivals, and taking in those that arrive.
//!
//! Whoever wins the exchange to revoked has the wire and the permit, as in a revocation, and the
//! empty resource is left for its worker.

use std::sync::Arc;

use super::cargo::Stowage;
use super::chores::SWEEP;
use super::gate::RIVALS;
use super::serve::PROMISED;
use super::slot::{Kind, STALE, Slot, State, Tag};
use super::{Closing, Core};
use crate::sharing::{Addressee, Delivery, History, Ledger, Member, Parcel};
use crate::sys::{NEVER, Relaxed, SeqCst};
use crate::{Unmoved, registry};

impl Core {
    /// Sends a packed slot whose state passes `test` to a rival that is older than every waiter
    /// here, and says whether it has gone.
    #[inline]
    pub(super) fn ship(&self, slot: &Slot, test: impl Fn(State) -> bool) -> bool {
        self.config.moving
            && self.gate.read().has(RIVALS)
            && self.member().is_some_and(|member| self.try_to_ship(member, slot, &test).is_some())
    }

    fn try_to_ship(
        &self,
        member: &Member,
        slot: &Slot,
        test: &dyn Fn(State) -> bool,
    ) -> Option<()> {
        // First, so that the state shows the marks of all these.
        let invalidations = member.invalidations_obeyed();
        let state = Some(slot.state()).filter(|&state| test(state) && !state.has(STALE))?;
        let tether = self.slots.tether(slot).filter(|_| self.stowage(slot) == Stowage::Packed)?;
        let addressee = member.promise_connection(self.oldest_ticket())?;
        // Read beforehand: afterwards the worker may reuse the record at once.
        let (tether, facts) = (tether.read(), self.slots.cargo(slot).facts());
        let (permit, expires_at) = (slot.permit.load(Relaxed), slot.expires_at.load(Relaxed));
        let revoked = Tag::new(Kind::Revoked, state.lane());
        let take = |is: State| (is.same_tenure(state) && !is.has(STALE)).then(|| is.then(revoked));
        let Some(tether) = tether.filter(|_| slot.update(take).is_some()) else {
            member.recant(addressee);
            return None;
        };
        member.meter(permit).set_idle(false);
        let expires_at = self.config.max_lifetime.map_or(NEVER, |_| expires_at);
        let history = History { made_at: tether.made_at, expires_at, invalidations };
        // SAFETY: the exchange won the slot from the tenure that was read.
        let wire = unsafe { tether.into_wire() };
        let parcel = Parcel { permit, wire, hang_up: tether.hang_up, history, facts };
        // The maintenance thread can wait for a peer to close without blocking.
        match self.forward(member, parcel, Some(addressee)).and_then(|it| member.send_home(it)) {
            Some(parcel) => self.abandon(parcel).finish(),
            None => self.let_permit_go(),
        }
        self.assign(state.lane(), SWEEP);
        Some(())
    }

    /// Tries one rival after another, and gives the parcel back if none could be reached.
    fn forward(
        &self,
        member: &Member,
        mut parcel: Parcel,
        first: Option<Addressee>,
    ) -> Option<Parcel> {
        let others = std::iter::from_fn(|| member.promise_connection(None));
        for addressee in first.into_iter().chain(others) {
            parcel = member.send(parcel, addressee)?;
        }
        Some(parcel)
    }

    fn abandon(&self, Parcel { permit, wire, hang_up, .. }: Parcel) -> Closing {
        self.tally().unmoved(Unmoved::Undelivered);
        Closing::begin(self, permit, wire, hang_up)
    }

    /// On the maintenance thread. A connection whose permit is not to be had is hung up.
    pub(crate) fn deliver_to_member(
        ledger: &Arc<Ledger>,
        delivery: Delivery,
        closings: &mut Vec<Closing>,
    ) {
        let accepts = |it: &Member| Arc::ptr_eq(&it.ledger, ledger) && it.accept(&delivery);
        match registry::pools().find(|core| core.member().is_some_and(accepts)) {
            Some(core) => core.take_in(delivery, closings),
            None => {
                delivery.parcel.into_iter().for_each(|it| it.wire.hang_up(it.hang_up.goodbye()))
            }
        }
    }

    fn take_in(&self, Delivery { permit, parcel, .. }: Delivery, closings: &mut Vec<Closing>) {
        let member = self.member().expect("it accepted");
        self.budget.add();
        let parcel = parcel.filter(|_| self.config.moving);
        match parcel.map(|parcel| self.grant_parcel(member, parcel)) {
            None => self.return_permit(permit),
            Some(None) => {}
            Some(Some(parcel)) => match self.forward(member, parcel, None) {
                Some(parcel) => closings.push(self.abandon(parcel)),
                None => self.let_permit_go(),
            },
        }
        self.serve_permits();
    }

    /// Gives the parcel back if nobody waits here.
    fn grant_parcel(&self, member: &Member, parcel: Parcel) -> Option<Parcel> {
        if self.next_to_serve().is_none() {
            return Some(parcel);
        }
        let Parcel { permit, wire, hang_up, history, facts } = parcel;
        let held = self.occupy(member, permit, PROMISED);
        let (cargo, tether) =
            (self.slots.cargo(held.slot()), &self.slots.extras(held.slot()).tether);
        cargo.set_facts(&facts);
        cargo.invalidations.store(history.invalidations, Relaxed);
        cargo.expires_at.store(history.expires_at, Relaxed);
        cargo.set_stowage(Stowage::Arrived);
        tether.hold(Some(wire), hang_up, history.made_at);
        self.has_wires.store(true, SeqCst);
        while let Some((place, _)) = self.next_to_serve() {
            if self.grant(place, held) {
                return None;
            }
        }
        cargo.set_stowage(Stowage::Attached);
        let wire = tether.take_wire().expect("it was only just put there");
        self.vacate(held);
        Some(Parcel { permit, wire, hang_up, history, facts })
    }
}
