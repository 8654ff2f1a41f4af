//! The pool's hold on a resource's connection.

use std::os::fd::{FromRawFd, IntoRawFd, OwnedFd, RawFd};
use std::time::Duration;

use crate::ConfigError;
use crate::sys::{self, AtomicU32, AtomicU64, Descriptor, Nanos, Relaxed, SeqCst, Wire};

/// Moving a permit costs a reconnect, so a connection that can be revoked stays with its member
/// until it is this old. Giving way at once would have workers do little but connect.
const GRACE: Nanos = 50_000_000;

/// How the pool ends a connection by itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HangUp {
    /// The bytes, and last their count.
    goodbye: [u8; 16],
    linger_ms: u16,
}

impl HangUp {
    /// `goodbye` is sent first: up to 15 bytes, and none on an encrypted link. The permit is then
    /// held until the peer has closed too, but at most for `linger`, which is up to 10 s.
    /// With a `linger`, a destroyed resource's connection is ended even if something has it open.
    pub fn new(goodbye: &[u8], linger: Duration) -> Result<Self, ConfigError> {
        crate::config::require([
            (goodbye.len() <= 15, c"goodbye must be at most 15 bytes"),
            (linger <= Duration::from_secs(10), c"linger_ms must be at most 10000"),
        ])?;
        let mut bytes = [0; 16];
        bytes[..goodbye.len()].copy_from_slice(goodbye);
        bytes[15] = goodbye.len() as u8;
        Ok(Self { goodbye: bytes, linger_ms: linger.as_millis() as u16 })
    }

    pub(super) fn goodbye(&self) -> &[u8] {
        &self.goodbye[..usize::from(self.goodbye[15])]
    }

    /// When to stop waiting for the peer.
    pub(super) fn deadline(&self) -> Nanos {
        sys::now() + Nanos::from(self.linger_ms) * 1_000_000
    }
}

/// A new resource's descriptor, which stays the resource's.
#[derive(Clone, Copy, Debug)]
pub struct Connection {
    /// A fork child finds a dead socket in its place. A stream socket makes the slot revocable.
    pub descriptor: RawFd,
    /// How to revoke it.
    pub hang_up: HangUp,
}

/// Relaxed, but for `wire`: the slot's holder writes it, and its next change of state publishes it.
#[derive(Default)]
pub(super) struct Tether {
    /// The number of our own [`Wire`], or 0. It is the slot's holder's, or its revoker's.
    wire: AtomicU32,
    linger_ms: AtomicU32,
    descriptor: AtomicU64,
    goodbye: [AtomicU64; 2],
    grace_until: AtomicU64,
}

/// A tether as it was at one time.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    wire: RawFd,
    pub descriptor: Descriptor,
    pub hang_up: HangUp,
}

impl Reading {
    /// # Safety
    /// The caller must have taken the wire from its tether, or won the slot that it was read in.
    pub unsafe fn into_wire(self) -> Wire {
        // SAFETY: the tether owned it, and its next holder only forgets the number.
        Wire(unsafe { OwnedFd::from_raw_fd(self.wire) })
    }
}

impl Tether {
    pub fn tie(&self, Connection { descriptor, hang_up }: Connection, now: Nanos) {
        let goodbye = u128::from_ne_bytes(hang_up.goodbye);
        self.goodbye[0].store(goodbye as u64, Relaxed);
        self.goodbye[1].store((goodbye >> 64) as u64, Relaxed);
        self.linger_ms.store(hang_up.linger_ms.into(), Relaxed);
        self.descriptor.store(Descriptor::of(descriptor).0, Relaxed);
        self.grace_until.store(now + GRACE, Relaxed);
        let wire = Wire::tap(descriptor).map_or(0, |wire| wire.0.into_raw_fd());
        self.wire.store(wire as u32, SeqCst);
    }

    fn descriptor(&self) -> Descriptor {
        Descriptor(self.descriptor.load(Relaxed))
    }

    /// `None` unless it has a wire.
    pub fn read(&self) -> Option<Reading> {
        let wire = Some(self.wire.load(SeqCst) as RawFd).filter(|&wire| wire != 0)?;
        let [low, high] = self.goodbye.each_ref().map(|half| u128::from(half.load(Relaxed)));
        let linger_ms = self.linger_ms.load(Relaxed) as u16;
        let hang_up = HangUp { goodbye: (high << 64 | low).to_ne_bytes(), linger_ms };
        Some(Reading { wire, descriptor: self.descriptor(), hang_up })
    }

    /// Until when the slot may stay with its member, if it has a wire.
    pub fn grace_until(&self) -> Option<Nanos> {
        (self.wire.load(SeqCst) != 0).then(|| self.grace_until.load(Relaxed))
    }

    /// By the holder, once the resource is destroyed. With a linger time this ends a connection
    /// that something else still has open, and waits for the peer, which counts it until then.
    pub fn untie(&self) {
        if let Some(reading) = self.read()
            && self.wire.swap(0, SeqCst) != 0
        {
            // SAFETY: the caller holds the slot.
            let wire = unsafe { reading.into_wire() };
            if reading.hang_up.linger_ms > 0 {
                let is_open = reading.descriptor.current().is_some();
                wire.hang_up(if is_open { reading.hang_up.goodbye() } else { &[] });
                reading.descriptor.mute();
                wire.linger(reading.hang_up.deadline());
            }
        }
        self.descriptor.store(0, Relaxed);
    }

    /// By the maintenance thread: closes a wire whose resource has closed or replaced its own
    /// descriptor, and whose connection only the wire keeps open. Under a race with the slot's next
    /// resource, that one is merely not revocable.
    pub fn close_if_abandoned(&self) {
        if let Some(reading) = self.read()
            && reading.descriptor.current().is_none()
            && self.wire.compare_exchange(reading.wire as u32, 0, SeqCst, SeqCst).is_ok()
        {
            // SAFETY: the exchange won it, as `untie` would. Only this thread revokes.
            drop(unsafe { reading.into_wire() });
        }
    }

    /// By the worker of a revoked slot, whose wire is its revoker's.
    pub fn forget_revoked(&self) {
        self.wire.store(0, SeqCst);
        self.descriptor().mute();
    }

    /// In a fork child. A revoked slot's wire may be closed, and its number reused.
    pub fn cut_off(&self, revoked: bool) {
        if let Some(reading) = self.read().filter(|_| !revoked) {
            // SAFETY: the child has one thread, and leaks the record.
            drop(unsafe { reading.into_wire() });
        }
        self.descriptor().cut_off();
    }
}
