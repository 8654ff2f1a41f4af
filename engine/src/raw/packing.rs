//! A moving pool's steps: taking a connection from under its resource, and putting one there.
//!
//! An idle resource has `/dev/null` in its socket's place, and its own worker puts it there. So
//! whoever sends the connection away touches no resource, and none can write to it afterwards.

use std::os::fd::{BorrowedFd, RawFd};

use super::cargo::Stowage;
use super::lane::Lane;
use super::op::{After, Stage};
use super::slot::{Held, Slot};
use super::tally::Reason;
use super::{Core, Op, Refusal, Reply, Step};
use crate::sys::{self, Relaxed};
use crate::{Facts, Unmoved};

/// Where a resource was on its way to, when it was asked about.
#[derive(Clone, Copy, Debug)]
pub(super) enum Packing {
    ToGiveBack,
    AfterCheck,
}

impl Core {
    pub(super) fn stowage(&self, slot: &Slot) -> Stowage {
        let cargo = self.config.moving.then(|| self.slots.find_cargo(slot)).flatten();
        cargo.map_or(Stowage::Attached, |cargo| cargo.stowage())
    }

    /// The step that comes before a resource of a moving pool goes idle, unless that has been done.
    #[inline]
    pub(super) fn ask_to_pack(
        &self,
        op: &mut Op,
        lane: &Lane,
        held: Held,
        packing: Packing,
    ) -> Option<Step> {
        (self.config.moving && self.stowage(held.slot()) == Stowage::Attached).then(|| {
            self.slots.cargo(held.slot()).set_facts(&Facts::NONE);
            let step = Step::Pack(held.slot().resource());
            op.hold(lane, held, |held| (Stage::Packing(held, packing), step))
        })
    }

    /// Answers a [`Step::Pack`] with the facts of a connection that may move, and gives the next
    /// step. At any other step it is a [`Reply::Done`].
    ///
    /// # Safety
    /// `op` must have been begun on this pool.
    pub unsafe fn pack(&self, op: &mut Op, facts: &Facts) -> Step {
        if let Stage::Packing(held, _) = op.stage
            && held.is_current()
        {
            self.slots.cargo(held.slot()).set_facts(facts);
        }
        // SAFETY: passed on from the caller.
        unsafe { self.resume(op, Reply::Done) }
    }

    /// Takes the outcome of a [`Step::Pack`].
    pub(super) fn packed(
        &self,
        op: &mut Op,
        lane: &Lane,
        held: Held,
        packing: Packing,
        reply: Reply,
    ) -> Step {
        let tether = &self.slots.extras(held.slot()).tether;
        // Nobody could take the permit from it while it is idle.
        if tether.is_abandoned() {
            return self.destroy(op, lane, held, Reason::Unhealthy, After::Done);
        }
        let outcome = match reply {
            Reply::Declined(reason) => Err(reason),
            Reply::Failed => Err(Unmoved::Session),
            _ => tether.take_from_resource(),
        };
        let stowage = outcome.map_or_else(Stowage::Kept, |()| Stowage::Packed);
        self.slots.cargo(held.slot()).set_stowage(stowage);
        match packing {
            Packing::ToGiveBack => self.give_back(op, lane, held),
            Packing::AfterCheck => self.checked(op, lane, held, true),
        }
    }

    /// By the holder, before its resource is used. False if the connection is not back under it.
    #[inline]
    pub(super) fn unpack(&self, slot: &Slot) -> bool {
        let stowage = self.stowage(slot);
        if stowage == Stowage::Attached {
            return true;
        }
        self.slots.cargo(slot).set_stowage(Stowage::Attached);
        stowage != Stowage::Packed || self.slots.extras(slot).tether.give_to_resource(None)
    }

    /// Offers the connection that came with a permit, if there is one and it is still fit.
    pub(super) fn offer_arrival(&self, op: &mut Op, permit: Held) -> Option<Step> {
        let slot = permit.slot();
        let member = self.member().filter(|_| self.stowage(slot) == Stowage::Arrived)?;
        let (cargo, tether) = (self.slots.cargo(slot), &self.slots.extras(slot).tether);
        let arrival = tether.read()?;
        self.start_life(slot);
        // By this pool's lifetime, if it has one, or its last one's if that ends sooner.
        let age = self.now().saturating_sub(arrival.made_at);
        let own_end = slot.expires_at.load(Relaxed).saturating_sub(age);
        let earliest =
            self.config.max_lifetime.map(|it| arrival.made_at.saturating_add(sys::nanos(it)));
        let brought = cargo.expires_at.load(Relaxed);
        slot.expires_at.store(if Some(brought) <= earliest { brought } else { own_end }, Relaxed);
        // The slot is `Creating`, so a later `invalidate` marks it.
        let unfit = if cargo.invalidations.load(Relaxed) != member.invalidations() {
            Reason::Evict
        } else if !sys::is_quiet(arrival.wire) {
            Reason::Unhealthy
        } else if self.has_expired(slot) {
            Reason::Lifetime
        } else {
            op.stage = Stage::Adopting(permit);
            return Some(Step::Adopt);
        };
        self.tally().evicted(unfit);
        self.close_stowed(slot);
        None
    }

    /// The socket and the facts of a [`Step::Adopt`]. The socket stays the pool's.
    ///
    /// # Safety
    /// `op` must have been begun on this pool, and the socket is valid only until it is resumed.
    pub unsafe fn arrival<'a>(&self, op: &Op) -> Option<(BorrowedFd<'a>, Facts)> {
        let Stage::Adopting(held) = op.stage else { return None };
        let slot = Some(held.slot()).filter(|_| held.is_current())?;
        let wire: RawFd = self.slots.tether(slot)?.read()?.wire;
        // SAFETY: the operation holds the slot, and so its wire.
        Some((unsafe { BorrowedFd::borrow_raw(wire) }, self.slots.cargo(slot).facts()))
    }

    /// Takes the outcome of a [`Step::Adopt`].
    pub(super) fn adopted(&self, op: &mut Op, lane: &Lane, permit: Held, reply: Reply) -> Step {
        let slot = permit.slot();
        let Reply::Made(resource, connection) = reply else {
            let reason =
                if let Reply::Declined(reason) = reply { reason } else { Unmoved::Mismatch };
            self.tally().unmoved(reason);
            self.close_stowed(slot);
            return self.create(op, permit);
        };
        let Some(held) = permit.shift(lane.leased) else { return Step::Failed(Refusal::Stale) };
        slot.set_resource(resource);
        let tether = &self.slots.extras(slot).tether;
        if !connection.is_some_and(|it| tether.give_to_resource(Some(it.descriptor))) {
            self.slots.cargo(slot).set_stowage(Stowage::Kept(Unmoved::Unsupported));
            return self.destroy(op, lane, held, Reason::Rebalance, After::Retry);
        }
        self.slots.cargo(slot).set_stowage(Stowage::Attached);
        self.tally().moved();
        self.watch_ages();
        match self.is_closed() {
            true => self.lend(op, lane, held),
            false => self.admit(op, lane, held),
        }
    }

    /// Ends a connection that is in the wire alone, and blocks for its linger time.
    fn close_stowed(&self, slot: &Slot) {
        self.slots.cargo(slot).set_stowage(Stowage::Attached);
        self.slots.extras(slot).tether.untie(true);
    }

    /// By the holder of a slot whose resource has been destroyed, or never made.
    #[inline]
    pub(super) fn untie(&self, slot: &Slot) {
        let Some(tether) = self.slots.tether(slot) else { return };
        let stowage = self.stowage(slot);
        if stowage == Stowage::Arrived {
            self.tally().unmoved(Unmoved::Undelivered);
        }
        if stowage != Stowage::Attached {
            self.slots.cargo(slot).set_stowage(Stowage::Attached);
        }
        tether.untie(matches!(stowage, Stowage::Packed | Stowage::Arrived));
    }

    /// Counts a resource that is retired while it is in `stowage`.
    pub(super) fn count_retired(&self, stowage: Stowage, reason: Reason) {
        match (reason, stowage) {
            (Reason::Rebalance, Stowage::Kept(reason)) => self.tally().unmoved(reason),
            (Reason::Rebalance, Stowage::Packed) => self.tally().unmoved(Unmoved::Undelivered),
            _ => self.tally().evicted(reason),
        }
    }
}
