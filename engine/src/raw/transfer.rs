//! Taking a connection from its resource: to move it to another member, or to *revoke* it, which is
//! to hang it up so that its permit need not wait for a sleeping thread.
//!
//! Whoever changes a slot's state to `Revoked` owns its socket and its permit from then on. The
//! resource, which has neither, is left for its own thread to destroy.

use std::os::fd::{AsRawFd, BorrowedFd};
use std::sync::Arc;

use super::closing::Closing;
use super::op::{AfterDestroy, AfterPack, Op, STALE, Stage, Step};
use super::{Core, POOLS};
use crate::budget::shared::{Command, Member, Received, RemoteWaiter, SharedBudget};
use crate::metrics::EvictReason;
use crate::slots::{Kind, Lane, Slot, SlotClaim, SlotFlags, State, Tag};
use crate::socket::{
    self, CarriedFacts, DetachedSocket, History, Lingering, SecretFacts, SocketLocation,
};
use crate::sync::thread::{self, Role};
use crate::sys::{Nanos, Relaxed};
use crate::types::{Chores, Facts, PoolFlags, Reply, Unmoved};

/// How long a connection waits for its permit's last sender to finish, before the next attempt.
const RESEND_AFTER: Nanos = 1_000_000;

impl Core {
    /// Lets go of the connection of a slot whose resource was destroyed, or never made. If that
    /// is given back, it has to keep the slot's permit.
    #[inline]
    pub(super) fn release_socket(&self, slot: &Slot) -> Option<Lingering> {
        if self.sockets.location(slot.index) == SocketLocation::Arrived {
            self.counters().count_unmoved(Unmoved::Undelivered);
        }
        let lingering = self.sockets.release(slot.index);
        self.wipe_copies_of_facts();
        lingering
    }

    /// Follows a call that has handled a self-contained pool's facts, and is not inlined.
    #[inline]
    fn wipe_copies_of_facts(&self) {
        if self.config.self_contained.is_some() {
            socket::wipe_stack();
        }
    }

    /// Takes the facts of the connection that a [`Step::Test`] is about, if it has been idle in a
    /// self-contained pool or has just arrived there.
    ///
    /// # Safety
    /// `op` must have been begun on this pool.
    pub unsafe fn take_facts(&self, op: &Op) -> Option<SecretFacts> {
        let Stage::Testing(claim, _) = op.stage else { return None };
        self.sockets.take_facts(claim.is_current().then(|| claim.index())?)
    }

    /// Counts a connection that the driver closes after its lease because it could not move.
    pub fn count_unmoved(&self, reason: Unmoved) {
        self.counters().count_unmoved(reason);
    }

    /// The step that a moving pool's resource needs before it goes idle, unless that has been done.
    #[inline]
    pub(super) fn ask_to_pack(
        &self,
        op: &mut Op,
        claim: SlotClaim,
        after: AfterPack,
    ) -> Option<Step> {
        self.sockets.needs_packing(claim.index()).then(|| {
            self.sockets.set_facts(claim.index(), &[]);
            op.hold(claim, Step::Pack(claim.slot().resource()), |it| Stage::Packing(it, after))
        })
    }

    /// Answers a [`Step::Pack`] with the facts of a connection that may move, and gives the next
    /// step. At any other step this is a [`Reply::Done`].
    ///
    /// The connection stays if they are longer than [`MAX_FACTS`](crate::MAX_FACTS), or in a
    /// self-contained pool than [`MAX_SECRET_FACTS`](super::MAX_SECRET_FACTS).
    ///
    /// # Safety
    /// `op` must have been begun on this pool.
    pub unsafe fn pack(&self, op: &mut Op, facts: &[u8]) -> Step {
        let mut reply = Reply::Done;
        if let Stage::Packing(claim, _) = op.stage
            && claim.is_current()
        {
            match self.sockets.has_room_for(facts) {
                true => self.sockets.set_facts(claim.index(), facts),
                false => reply = Reply::Declined(Unmoved::Unsupported),
            }
        }
        // SAFETY: passed on from the caller, and the reply has no resource.
        unsafe { self.resume(op, reply) }
    }

    pub(super) fn on_packed(
        &self,
        op: &mut Op,
        lane: &Lane,
        claim: SlotClaim,
        after: AfterPack,
        reply: Reply,
    ) -> Step {
        let verdict = match reply {
            Reply::Declined(reason) => Err(reason),
            Reply::Failed | Reply::ServerFull => Err(Unmoved::Session),
            _ => Ok(()),
        };
        let is_fit = self.sockets.pack(claim.index(), verdict);
        let can_move = self.can_move(claim.slot());
        // A health check is no use of a connection, so an offer keeps its age through one.
        let keeps_offer = can_move && matches!(after, AfterPack::FinishCheck);
        if let Some(member) = self.budget.member().filter(|_| !keeps_offer) {
            member.set_offered(claim.slot().permit(), can_move);
        }
        match (is_fit, after) {
            (false, _) => self.destroy(op, claim, EvictReason::Unhealthy),
            (true, AfterPack::ReturnSlot) => self.return_slot(op, lane, claim),
            (true, AfterPack::FinishCheck) => self.on_checked(op, lane, claim, true),
        }
    }

    /// Sends the connection of a packed slot whose state passes `test` to another member's waiter
    /// that is older than every waiter here. Says whether the connection has gone.
    #[inline]
    pub(super) fn send_to_member(&self, slot: &Slot, test: impl Fn(State) -> bool) -> bool {
        let send = |member| {
            self.try_to_send(member, slot, &test).inspect(|()| self.wipe_copies_of_facts())
        };
        self.config.moving
            && self.flags.has(PoolFlags::REMOTE_WAITERS)
            && self.budget.member().and_then(send).is_some()
    }

    #[inline(never)]
    fn try_to_send(
        &self,
        member: &Member,
        slot: &Slot,
        test: &dyn Fn(State) -> bool,
    ) -> Option<()> {
        // This is read before the state, so that the state is `STALE` if any of these concerned it.
        let invalidations = member.commands().applied(Command::Invalidate);
        let is_fit = |state: State| !state.has(SlotFlags::STALE);
        let state =
            Some(slot.state()).filter(|&it| test(it) && is_fit(it) && self.can_move(slot))?;
        if member.is_still_sending(slot.permit()) {
            self.visit_by(self.clock.now() + RESEND_AFTER);
            return None;
        }
        let recipient = member
            .claim_recipient(self.oldest_ticket(), slot.permit(), |time| self.visit_by(time))?;
        let Some((permit, mut connection)) = self.revoke(slot, state, is_fit) else {
            member.withdraw_claim(recipient);
            return None;
        };
        connection.history.invalidations = invalidations;
        // If no member takes it, it goes to the maintenance thread, which can close it without
        // blocking.
        let left = self.forward(member, permit, connection, Some(recipient));
        match left.and_then(|connection| member.send(permit, connection, None)) {
            Some(connection) => self.abandon(permit, connection).leave(),
            None => self.on_permit_sent(),
        }
        member.refer_next_waiter();
        self.assign(state.lane(), Chores::CLEAN_UP);
        Some(())
    }

    /// The rest of the answer to a referral, after sending what may be sent. A slot
    /// that counts as idle but cannot be sent, such as a reserved lease, draws no further referral.
    #[cold]
    pub(super) fn pass_referral_on(&self, member: &Member) {
        let only_seems_idle = |state: State| state.counts_as_idle() && !state.is_available();
        for slot in self.slots.iter().filter(|slot| only_seems_idle(slot.state())) {
            member.set_offered(slot.permit(), false);
        }
        member.refer_oldest_waiter();
    }

    /// Tries one recipient after another, and gives the connection back if none could be reached.
    fn forward(
        &self,
        member: &Member,
        permit: u32,
        connection: DetachedSocket,
        first: Option<RemoteWaiter>,
    ) -> Option<DetachedSocket> {
        let mut all = first.into_iter().chain(std::iter::from_fn(|| member.claim_any_recipient()));
        all.try_fold(connection, |connection, to| member.send(permit, connection, Some(to)))
    }

    fn on_permit_sent(&self) {
        self.budget.note_sent();
        self.on_permit_gone();
    }

    fn abandon(&self, permit: u32, connection: DetachedSocket) -> Closing {
        self.counters().count_unmoved(Unmoved::Undelivered);
        Closing::begin(self, permit, connection)
    }

    /// Gives a message to its recipient, on the maintenance thread. If no member can take the
    /// permit, the connection is hung up.
    pub(crate) fn deliver(budget: &Arc<SharedBudget>, it: Received, closings: &mut Vec<Closing>) {
        let accepts = |member: &Member| Arc::ptr_eq(&member.budget, budget) && member.accept(&it);
        match POOLS.live.iter().find(|core| core.budget.member().is_some_and(accepts)) {
            Some(core) => closings.extend(core.take_in(it)),
            None => {
                it.connection.into_iter().for_each(|it| it.socket.hang_up(it.hang_up.goodbye()))
            }
        }
    }

    fn take_in(&self, Received { permit, connection, .. }: Received) -> Option<Closing> {
        let (member, mut closing) = (self.budget.member().expect("it accepted"), None);
        self.budget.note_received();
        match connection.filter(|_| self.config.moving) {
            None => self.free_permit(permit),
            Some(connection) if !self.sockets.has_room_for(&connection.facts) => {
                self.counters().count_unmoved(Unmoved::Mismatch);
                closing = Some(Closing::begin(self, permit, connection));
            }
            Some(connection) => {
                if let Some(unwanted) = self.grant_connection(permit, connection) {
                    match self.forward(member, permit, unwanted, None) {
                        Some(connection) => closing = Some(self.abandon(permit, connection)),
                        None => self.on_permit_sent(),
                    }
                }
            }
        }
        self.dispatch_permits();
        closing
    }

    /// Grants a permit with its connection, or gives the connection back if nobody waits here.
    fn grant_connection(&self, permit: u32, connection: DetachedSocket) -> Option<DetachedSocket> {
        let claim = self.occupy(permit, Tag::GRANTED_PERMIT);
        self.sockets.receive(claim.index(), connection);
        while let Some(id) = self.next_to_serve() {
            if self.grant(id, claim) {
                return None;
            }
        }
        let connection = self.sockets.take_arrival(claim.index()).expect("it was just put there");
        self.slots.records.vacate(claim);
        Some(connection)
    }

    /// Offers the caller the connection that came with its permit, if there is one and it is still
    /// fit.
    pub(super) fn offer_arrival(&self, op: &mut Op, permit: SlotClaim) -> Option<Step> {
        let (slot, member) = (permit.slot(), self.budget.member()?);
        let (socket, History { made_at, expires_at, invalidations }) =
            self.sockets.arrival(slot.index)?;
        self.prepare_record(slot, self.expiry.deadline_on_arrival(slot.index, made_at, expires_at));
        // The slot is `Creating` already, so an `invalidate` after this test marks it.
        let reason = if invalidations != member.commands().sent(Command::Invalidate) {
            EvictReason::Evict
        } else if !self.sockets.is_fit_to_move(socket) {
            EvictReason::Unhealthy
        } else if self.has_expired(slot) {
            EvictReason::Lifetime
        } else {
            op.stage = Stage::Adopting(permit);
            return Some(Step::Adopt);
        };
        self.counters().count_eviction(reason);
        self.sockets.release_and_wait(slot.index);
        None
    }

    /// The socket and the facts of a [`Step::Adopt`]. The socket stays the pool's.
    ///
    /// # Safety
    /// `op` must have been begun on this pool, and the socket must not be used once it is resumed.
    pub unsafe fn arrival<'a>(&self, op: &Op) -> Option<(BorrowedFd<'a>, Facts)> {
        // SAFETY: passed on from the caller.
        unsafe { self.arriving(op) }.map(|(socket, slot)| (socket, self.sockets.facts(slot)))
    }

    /// [`arrival`](Self::arrival), for a self-contained pool. The facts stay the pool's too, until
    /// [`take_facts`](Self::take_facts).
    ///
    /// # Safety
    /// `op` must have been begun on this pool, and neither may be used once it is resumed.
    pub unsafe fn secret_arrival<'a>(&self, op: &Op) -> Option<(BorrowedFd<'a>, &'a [u8])> {
        // SAFETY: passed on from the caller, whose operation holds the slot until it is resumed.
        unsafe { self.arriving(op).map(|(socket, slot)| (socket, self.sockets.secret_facts(slot))) }
    }

    /// The socket of a [`Step::Adopt`], and the index of its slot.
    ///
    /// # Safety
    /// As for [`arrival`](Self::arrival).
    unsafe fn arriving<'a>(&self, op: &Op) -> Option<(BorrowedFd<'a>, u32)> {
        let Stage::Adopting(claim) = op.stage else { return None };
        let (socket, _) = self.sockets.arrival(claim.is_current().then(|| claim.index())?)?;
        // SAFETY: the operation holds the slot, and so its socket, until it is resumed.
        Some((unsafe { BorrowedFd::borrow_raw(socket.as_raw_fd()) }, claim.index()))
    }

    /// # Safety
    /// `reply` must be as [`Core::resume`] requires.
    pub(super) unsafe fn on_adopted(
        &self,
        op: &mut Op,
        lane: &Lane,
        permit: SlotClaim,
        reply: Reply,
    ) -> Step {
        let Reply::Made(resource, connection) = reply else {
            let reason = if let Reply::Declined(it) = reply { it } else { Unmoved::Mismatch };
            self.counters().count_unmoved(reason);
            self.sockets.release_and_wait(permit.index());
            return self.create(op, permit);
        };
        let Some(claim) = permit.transition(lane.leased) else { return STALE };
        claim.slot().set_resource(resource);
        // SAFETY: passed on from the caller.
        if !unsafe { self.sockets.adopt(claim.index(), connection.map(|it| it.descriptor)) } {
            return self.destroy_then(op, claim, EvictReason::Rebalance, AfterDestroy::Retry);
        }
        self.counters().moved.increment();
        self.start_timers();
        match self.is_closed() {
            true => self.lease_unless_closed(op, lane, claim),
            false => self.validate_or_create(op, lane, claim),
        }
    }

    /// Has the maintenance thread see whether it should revoke something. Only that thread revokes
    /// for a waiter, and only in a pinned pool.
    pub(super) fn consider_revoking(&self) {
        if !self.is_portable() && self.sockets.has_any() && thread::role() != Role::Maintenance {
            self.visit_by(0);
        }
    }

    /// Revokes the evicted slots, and then as many idle ones as there are waiters for.
    pub(super) fn revoke_all_due(&self, closings: &mut Vec<Closing>) {
        let live = self.slots.iter().filter(|slot| slot.state().has_live_resource());
        self.sockets.close_abandoned(live.map(|slot| slot.index), self.clock.now());
        if self.is_portable() || !self.sockets.has_any() {
            return;
        }
        let claim =
            |can_move| self.budget.member().is_some_and(|it| it.claim_demand(None, can_move));
        for slot in self.slots.iter().filter(|slot| !self.is_being_cleaned_up(slot.state())) {
            if let Some(closing) = self.hang_up_if_evicted(slot) {
                // Its permit will serve a remote waiter, so no other member need give one up.
                claim(false);
                closings.push(closing);
            }
        }
        for slot in self.slots.idle() {
            let is_needed_here = self.has_unmet_demand();
            let is_sheddable = |state| self.slots.is_sheddable(slot, state, &self.clock);
            if (is_needed_here || self.flags.has(PoolFlags::REMOTE_WAITERS))
                && self.sockets.revocable(slot.index).is_some()
                && (is_needed_here
                    || self.grace_until(slot).is_none() && claim(self.can_move(slot)))
                && self.evict_if(slot, EvictReason::Rebalance, is_sheddable).is_some()
            {
                self.pause_shared_refills();
                closings.extend(self.hang_up_if_evicted(slot));
            }
        }
    }

    /// Whether the thread of an evicted slot is awake, and about to destroy it. This is only a
    /// hint.
    fn is_being_cleaned_up(&self, state: State) -> bool {
        let is_busy = |lane: &Lane| {
            lane.chores.begun().contains(Chores::CLEAN_UP) || lane.is_ending.load(Relaxed)
        };
        state.kind() == Kind::Evicted
            && self.slots.lanes.with(state.lane(), is_busy).unwrap_or(true)
    }

    fn hang_up_if_evicted(&self, slot: &Slot) -> Option<Closing> {
        let state = Some(slot.state()).filter(|state| state.kind() == Kind::Evicted)?;
        let (permit, connection) = self.revoke(slot, state, |_| true)?;
        self.counters().revoked.increment();
        Some(Closing::begin(self, permit, connection))
    }

    /// Revokes a slot that is still in the generation of `state`, and passes `test`. Gives its
    /// permit, and its connection with no count of invalidations.
    fn revoke(
        &self,
        slot: &Slot,
        state: State,
        test: impl Fn(State) -> bool,
    ) -> Option<(u32, DetachedSocket)> {
        // These are read before the revoking, after which the slot's thread may reuse the record.
        let (guard, permit) = (self.sockets.revocable(slot.index)?, slot.permit());
        let (facts, secret) = self.sockets.snapshot_facts(slot.index);
        let expires_at = self.slots.expires_at(slot);
        slot.update(|it| {
            (it.same_generation(state) && test(it)).then(|| it.next_as(Kind::Revoked))
        })?;
        if let Some(stats) = self.budget.slot_stats(permit) {
            stats.set_idle(false);
        }
        // SAFETY: both snapshots are from the generation that has just been revoked.
        let (socket, secret) =
            unsafe { (guard.into_socket(), secret.and_then(|it| it.into_facts())) };
        let history = History { made_at: guard.made_at, expires_at, invalidations: 0 };
        let facts = secret.map_or(CarriedFacts::Short(facts), CarriedFacts::Secret);
        Some((permit, DetachedSocket { socket, hang_up: guard.hang_up, history, facts }))
    }
}
