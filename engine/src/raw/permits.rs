//! Taking and freeing permits: the pool's own, or its ledger's.

use super::Core;
use super::gate::{CLOSED, OVER};
use super::queue::Place;
use super::slot::{Held, Kind, Tag};
use crate::sharing::Member;
use crate::sys::{Relaxed, SeqCst};

impl Core {
    /// The permits that this pool holds.
    pub fn permits(&self) -> u32 {
        self.budget.read().0
    }

    /// Whether no resource is left, not even a revoked one.
    pub fn is_empty(&self) -> bool {
        // In the order in which a slot moves.
        self.permits() == 0 && self.slots.iter().all(|slot| slot.state().kind() != Kind::Revoked)
    }

    /// Whether any resource is left. A revoked connection that is closing is not one.
    pub fn has_resources(&self) -> bool {
        self.slots.iter().any(|slot| !matches!(slot.state().kind(), Kind::Vacant | Kind::Promised))
    }

    /// Takes a permit for the waiter at `place`, or for a newcomer.
    pub(super) fn take_permit(&self, tag: Tag, place: Option<Place>) -> Option<Held> {
        let Some(member) = self.member() else {
            let taken = self.config.name.is_none() && self.budget.try_take();
            return taken.then(|| self.slots.occupy(tag));
        };
        let permit = member.take(place.map(Place::ticket))?;
        self.budget.add();
        Some(self.occupy(member, permit, tag))
    }

    /// A record for one of the ledger's permits.
    pub(super) fn occupy(&self, member: &Member, permit: u32, tag: Tag) -> Held {
        let held = self.slots.occupy(tag);
        held.slot().permit.store(permit, Relaxed);
        // SAFETY: the member keeps its ledger mapped, and is freed only with the pool.
        unsafe { held.slot().use_meter(Some(member.meter(permit))) };
        held.slot().meter().set_idle(false);
        held
    }

    /// Gives up a record, and leaves its permit to the caller. False if the claim is outdated.
    pub(super) fn vacate(&self, held: Held) -> bool {
        // SAFETY: it is the record's own.
        unsafe { held.slot().use_meter(None) };
        self.slots.vacate(held)
    }

    /// Frees the permit of a slot with no resource, for the next waiter. False if the claim is
    /// outdated.
    pub(super) fn refund(&self, held: Held) -> bool {
        let freed = self.free_permit(held);
        if freed {
            self.serve_permits();
        }
        freed
    }

    /// As [`refund`](Self::refund), but the caller serves the queue.
    pub(super) fn free_permit(&self, held: Held) -> bool {
        if !held.is_current() {
            return false;
        }
        let (slot, permit) = (held.slot(), held.slot().permit.load(Relaxed));
        self.untie(slot);
        // The record first, so that whoever gets the permit finds it and allocates no other.
        let vacated = self.vacate(held);
        if vacated && held.state.kind() == Kind::Revoked {
            self.wake_drainers();
        } else if vacated {
            self.return_permit(permit);
        }
        vacated
    }

    pub(super) fn return_permit(&self, permit: u32) {
        self.wanted.store(false, SeqCst);
        if let Some(member) = self.member() {
            member.free(permit);
        }
        self.let_permit_go();
    }

    /// Follows a permit that is free now, or another member's.
    pub(super) fn let_permit_go(&self) {
        self.budget.refund();
        if self.gate.read().has(OVER) {
            self.mirror_excess();
        }
        self.wake_drainers();
        self.want_refill();
    }

    fn wake_drainers(&self) {
        if self.gate.read().has(CLOSED) && self.permits() == 0 {
            self.wake_workers();
        }
    }

    /// Tells the other members whether a slot is part of a surplus that is being destroyed.
    #[inline]
    pub(super) fn show_going(&self, permit: u32, going: bool) {
        if let Some(member) = self.member().filter(|_| !going || self.gate.read().has(OVER)) {
            member.set_going(permit, going);
        }
    }
}
