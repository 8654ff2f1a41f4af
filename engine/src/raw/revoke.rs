//! Taking a permit back from a worker that sleeps out of reach, by hanging its connection up.
//!
//! Only the maintenance thread does this, and only in a pinned pool. The exchange from doomed to
//! revoked decides it: the wire and the permit are then this thread's, and the dead resource is
//! left for its worker.

use std::os::fd::{AsRawFd, RawFd};
use std::sync::Arc;

use super::cargo::Stowage;
use super::chores::SWEEP;
use super::gate::RIVALS;
use super::slot::{Kind, Slot, Tag};
use super::tally::Reason;
use super::tether::{Connection, HangUp, Reading, Tether};
use super::{Core, worker};
use crate::sys::{self, Nanos, Relaxed, SeqCst, Wire};

/// A look at a descriptor is a system call, so a busy pool's are looked at no more often than this.
const CHECK_WIRES: Nanos = 1_000_000_000;

/// A revoked connection whose peer has yet to close. It has the permit until then.
pub(crate) struct Closing {
    core: Arc<Core>,
    permit: u32,
    wire: Wire,
    pub deadline: Nanos,
}

impl Closing {
    pub(super) fn begin(core: &Core, permit: u32, wire: Wire, hang_up: HangUp) -> Self {
        core.closing.fetch_add(1, SeqCst);
        wire.hang_up(hang_up.goodbye());
        Self { core: core.share(), permit, wire, deadline: hang_up.deadline() }
    }

    pub fn descriptor(&self) -> RawFd {
        self.wire.0.as_raw_fd()
    }

    pub fn is_over(&self) -> bool {
        self.wire.has_ended() || sys::now() >= self.deadline
    }

    /// Blocks until it is over, and frees the permit.
    pub fn finish(self) {
        self.wire.linger(self.deadline);
        drop(self.wire);
        self.core.closing.fetch_sub(1, SeqCst);
        self.core.return_permit(self.permit);
        self.core.serve_permits();
    }
}

impl Core {
    pub(super) fn tie(&self, slot: &Slot, connection: Option<Connection>) {
        if let Some(connection) = connection {
            self.slots.extras(slot).tether.tie(connection, self.now());
            self.has_wires.store(true, SeqCst);
        }
    }

    /// Until when a slot may stay here although rivals wait, if that is still to come.
    pub(super) fn grace_until(&self, slot: &Slot) -> Option<Nanos> {
        self.slots.tether(slot)?.grace_until().filter(|&until| self.now() < until)
    }

    /// Has the maintenance thread see whether it should revoke something.
    pub(super) fn consider_revoking(&self) {
        if !self.portable && self.has_wires.load(SeqCst) && !worker::is_maintenance() {
            self.visit_by(0);
        }
    }

    /// Revokes what is marked, and then as many idle slots as there are waiters for.
    pub(super) fn revoke_all_due(&self, closings: &mut Vec<Closing>) {
        // A moving pool's descriptors change all the time, and it looks at each as it packs.
        if !self.config.moving && self.wires_checked.load(Relaxed) + CHECK_WIRES <= self.now() {
            self.close_abandoned_wires();
        }
        if self.portable || !self.has_wires.load(SeqCst) {
            return;
        }
        let promise = |could_move| self.member().is_some_and(|it| it.promise(None, could_move));
        for slot in self.slots.iter().filter(|slot| !self.is_being_swept(slot)) {
            closings.extend(self.revoke(slot).inspect(|_| _ = promise(false)));
        }
        for slot in self.slots.iter().filter(|slot| slot.state().kind() == Kind::Idle) {
            let callers = self.gate.read().waiters() + u32::from(self.wanted.load(SeqCst));
            let tether = self.slots.tether(slot).and_then(|tether| tether.read());
            if (callers > 0 || self.gate.read().has(RIVALS))
                && tether.is_some_and(|tether| self.is_revocable(slot, tether))
                && (callers > self.closing.load(SeqCst)
                    || self.grace_until(slot).is_none()
                        && promise(self.stowage(slot) == Stowage::Packed))
                && self.doom(slot, Reason::Rebalance).is_some()
            {
                self.pause_shared_refill();
                closings.extend(self.revoke(slot));
            }
        }
    }

    fn close_abandoned_wires(&self) {
        self.wires_checked.store(self.now(), Relaxed);
        let living = self.slots.iter().filter(|slot| slot.state().has_live_resource());
        living.filter_map(|slot| self.slots.tether(slot)).for_each(Tether::close_if_abandoned);
    }

    /// Whether the slot's worker is awake and on its way, and will destroy it properly. Only a hint.
    fn is_being_swept(&self, slot: &Slot) -> bool {
        let (state, guard) = (slot.state(), worker::pin());
        state.kind() == Kind::Doomed
            && self.lanes.get(state.lane(), &guard).is_none_or(|lane| {
                lane.pending.load(Relaxed) & SWEEP != 0 || lane.ending.load(Relaxed)
            })
    }

    /// Revokes a slot if it is doomed.
    fn revoke(&self, slot: &Slot) -> Option<Closing> {
        let state = Some(slot.state()).filter(|state| state.kind() == Kind::Doomed)?;
        // Read beforehand: afterwards the worker may reuse the record at once.
        let (tether, permit) = (self.slots.tether(slot)?.read()?, slot.permit.load(Relaxed));
        self.is_revocable(slot, tether).then_some(())?;
        let revoked = Tag::new(Kind::Revoked, state.lane());
        slot.update(|is| is.same_tenure(state).then(|| is.then(revoked)))?;
        self.tally().revoked();
        if let Some(member) = self.member() {
            member.meter(permit).set_idle(false);
        }
        // SAFETY: the exchange won the slot from the tenure that was read.
        Some(Closing::begin(self, permit, unsafe { tether.into_wire() }, tether.hang_up))
    }

    /// A resource that reconnected by itself has a connection that the wire does not reach.
    fn is_revocable(&self, slot: &Slot, tether: Reading) -> bool {
        self.stowage(slot) == Stowage::Packed || tether.descriptor.current().is_some()
    }
}
