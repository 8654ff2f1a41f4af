//! The pool's hold on a resource's connection.

use std::os::fd::{FromRawFd, IntoRawFd, OwnedFd, RawFd};
use std::time::Duration;

use crate::sys::{self, AtomicU32, AtomicU64, Descriptor, Nanos, Relaxed, SeqCst, Wire};
use crate::{ConfigError, Unmoved};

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

    pub(crate) fn to_words(self) -> [u64; 3] {
        let goodbye = u128::from_ne_bytes(self.goodbye);
        [goodbye as u64, (goodbye >> 64) as u64, self.linger_ms.into()]
    }

    /// Any words give one that is within the limits.
    pub(crate) fn from_words([low, high, linger_ms]: [u64; 3]) -> Self {
        let mut goodbye = (u128::from(high) << 64 | u128::from(low)).to_ne_bytes();
        goodbye[15] %= 16;
        Self { goodbye, linger_ms: linger_ms.min(10_000) as u16 }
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
    /// A fork child finds a dead socket in its place. A stream socket makes the slot revocable, and
    /// is set to close on `exec`.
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
    made_at: AtomicU64,
}

/// A tether as it was at one time.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub wire: RawFd,
    pub descriptor: Descriptor,
    pub hang_up: HangUp,
    pub made_at: Nanos,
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
        self.descriptor.store(Descriptor::of(descriptor).0, Relaxed);
        // Another program would keep the connection open, and could write to its next holder's.
        let wire = Wire::tap(descriptor).inspect(|_| sys::close_on_exec(descriptor));
        self.hold(wire, hang_up, now);
    }

    pub fn hold(&self, wire: Option<Wire>, hang_up: HangUp, made_at: Nanos) {
        let [low, high, linger_ms] = hang_up.to_words();
        self.goodbye[0].store(low, Relaxed);
        self.goodbye[1].store(high, Relaxed);
        self.linger_ms.store(linger_ms as u32, Relaxed);
        self.made_at.store(made_at, Relaxed);
        self.wire.store(wire.map_or(0, |wire| wire.0.into_raw_fd()) as u32, SeqCst);
    }

    /// By the holder.
    pub fn take_wire(&self) -> Option<Wire> {
        let reading = self.read().filter(|_| self.wire.swap(0, SeqCst) != 0)?;
        // SAFETY: the swap took it from the tether.
        Some(unsafe { reading.into_wire() })
    }

    /// By the holder, who has seen that it is not [abandoned](Self::is_abandoned): leaves the
    /// connection in the wire alone, if it is idle.
    pub fn take_from_resource(&self) -> Result<(), Unmoved> {
        let Reading { wire, descriptor, .. } = self.read().ok_or(Unmoved::Unsupported)?;
        if !sys::is_quiet(wire) {
            return Err(Unmoved::Session);
        }
        sys::mute(descriptor.number()).then_some(()).ok_or(Unmoved::Unsupported)
    }

    /// Whether the resource has closed or replaced the descriptor that it was made with.
    pub fn is_abandoned(&self) -> bool {
        self.descriptor() != Descriptor::default() && self.descriptor().current().is_none()
    }

    /// By the holder: puts the connection under a new resource's descriptor, or back where it was.
    pub fn give_to_resource(&self, new: Option<RawFd>) -> bool {
        let Some(Reading { wire, descriptor, .. }) = self.read() else { return false };
        let is_there = sys::put_over(wire, new.unwrap_or(descriptor.number()));
        if let Some(new) = new.filter(|_| is_there) {
            self.descriptor.store(Descriptor::of(new).0, Relaxed);
        }
        is_there
    }

    fn descriptor(&self) -> Descriptor {
        Descriptor(self.descriptor.load(Relaxed))
    }

    /// `None` unless it has a wire.
    pub fn read(&self) -> Option<Reading> {
        let wire = Some(self.wire.load(SeqCst) as RawFd).filter(|&wire| wire != 0)?;
        let [low, high] = self.goodbye.each_ref().map(|half| half.load(Relaxed));
        let hang_up = HangUp::from_words([low, high, self.linger_ms.load(Relaxed).into()]);
        let made_at = self.made_at.load(Relaxed);
        Some(Reading { wire, descriptor: self.descriptor(), hang_up, made_at })
    }

    /// Until when the slot may stay with its member, if it has a wire.
    pub fn grace_until(&self) -> Option<Nanos> {
        (self.wire.load(SeqCst) != 0).then(|| self.made_at.load(Relaxed).saturating_add(GRACE))
    }

    /// By the holder, once the resource is destroyed. With a linger time this ends a connection
    /// that something else still has open, and waits for the peer, which counts it until then. It
    /// also ends one that `is_stowed` in the wire alone, for which no resource could say goodbye.
    pub fn untie(&self, is_stowed: bool) {
        if let Some(reading) = self.read()
            && let Some(wire) = self.take_wire()
            && (reading.hang_up.linger_ms > 0 || is_stowed)
        {
            let is_open = is_stowed || reading.descriptor.current().is_some();
            wire.hang_up(if is_open { reading.hang_up.goodbye() } else { &[] });
            reading.descriptor.mute();
            wire.linger(reading.hang_up.deadline());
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
            // SAFETY: the child has one thread, and leaks the record. The kernel copies the
            // descriptors before the memory, so one that was made in between is not open here.
            unsafe { sys::close(reading.wire) };
        }
        self.descriptor().cut_off();
    }
}
