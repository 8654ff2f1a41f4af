//! Facts that are a connection's whole state, keys included, and so must have one owner.

use std::ops::Deref;
use std::sync::atomic::Ordering::Release;
use std::sync::atomic::{AtomicBool, AtomicPtr};
use std::{fmt, ptr};

use crate::sys::Relaxed;

/// The most bytes of [`SecretFacts`].
pub const MAX_SECRET_FACTS: usize = 24 << 10;

/// More than any chain of calls that copies facts uses.
const STACK_WITH_FACTS: usize = 16 << 10;

/// Some pool of the process has had such facts. Relaxed: it is set as that pool is made, and so
/// before any thread can have its facts.
static HAS_SECRETS: AtomicBool = AtomicBool::new(false);

pub(super) fn expect_secrets() {
    HAS_SECRETS.store(true, Relaxed);
}

pub(crate) fn has_secrets() -> bool {
    HAS_SECRETS.load(Relaxed)
}

/// Wipes the copies of facts that the caller's earlier calls have left on the stack.
pub(crate) fn wipe_stack() {
    if has_secrets() {
        zeroize::zeroize_stack::<STACK_WITH_FACTS>();
    }
}

/// The size of the length that [`SecretFacts`] begin with, so that one word can point to them.
const PREFIX: usize = size_of::<usize>();

/// A self-contained pool's facts, which are wiped as they are dropped.
pub struct SecretFacts(Box<[u8]>);

impl SecretFacts {
    pub(crate) fn new(bytes: &[u8]) -> Self {
        let mut all = Vec::with_capacity(PREFIX + bytes.len());
        all.extend_from_slice(&bytes.len().to_ne_bytes());
        all.extend_from_slice(bytes);
        // The capacity is exact, so this leaves no copy behind.
        Self(all.into_boxed_slice())
    }

    fn into_raw(mut self) -> *mut u8 {
        Box::into_raw(std::mem::take(&mut self.0)).cast()
    }
}

/// The whole allocation, with its prefix.
///
/// # Safety
/// `start` must be from [`SecretFacts::into_raw`], and not have been freed.
unsafe fn allocation_at(start: *mut u8) -> *mut [u8] {
    // SAFETY: the allocation begins with its length.
    ptr::slice_from_raw_parts_mut(start, PREFIX + unsafe { start.cast::<usize>().read_unaligned() })
}

impl Deref for SecretFacts {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0[PREFIX..]
    }
}

impl Drop for SecretFacts {
    fn drop(&mut self) {
        wipe(&mut self.0);
    }
}

impl fmt::Debug for SecretFacts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SecretFacts({} bytes)", self.len())
    }
}

/// As `Zeroize::zeroize`, which writes one byte at a time.
pub(crate) fn wipe(bytes: &mut [u8]) {
    bytes.fill(0);
    zeroize::optimization_barrier(bytes);
}

/// One slot's secret facts, or null. The slot's holder owns them, or else its revoker. They are
/// behind a pointer so that a revoker can wipe them while the slot is being used again.
///
/// Relaxed: the holder writes the pointer, and publishes it with its next change of the slot's
/// state. A revoker has to take the slot from the state that it read beforehand.
#[derive(Default)]
pub(super) struct SecretCell(AtomicPtr<u8>);

/// What a [`SecretCell`] pointed to at one time.
#[derive(Clone, Copy)]
pub(crate) struct SecretSnapshot(*mut u8);

impl SecretSnapshot {
    /// # Safety
    /// The caller must have taken the pointer out of its cell, or have revoked the slot from the
    /// generation in which it took this snapshot.
    pub unsafe fn into_facts(self) -> Option<SecretFacts> {
        // SAFETY: the cell owned the box, and the slot's next holder only forgets its address.
        (!self.0.is_null()).then(|| SecretFacts(unsafe { Box::from_raw(allocation_at(self.0)) }))
    }
}

impl SecretCell {
    /// Holder only.
    pub fn put(&self, facts: Option<SecretFacts>) {
        self.take();
        if let Some(facts) = facts {
            // Release: a fork child frees the facts, by their length, wherever this thread stopped.
            self.0.store(facts.into_raw(), Release);
        }
    }

    /// Holder only.
    pub fn take(&self) -> Option<SecretFacts> {
        // SAFETY: the swap took the pointer out of the cell.
        unsafe { SecretSnapshot(self.0.swap(ptr::null_mut(), Relaxed)).into_facts() }
    }

    /// # Safety
    /// The caller must hold the slot, and not use the bytes once the cell has changed.
    pub unsafe fn bytes<'a>(&self) -> &'a [u8] {
        let start = self.0.load(Relaxed);
        // SAFETY: nobody else frees the box while the caller holds the slot.
        let all = (!start.is_null()).then(|| unsafe { &*allocation_at(start) });
        all.map_or(&[], |all| &all[PREFIX..])
    }

    pub fn snapshot(&self) -> SecretSnapshot {
        SecretSnapshot(self.0.load(Relaxed))
    }

    /// For a slot that has been revoked, whose revoker owns the facts.
    pub fn forget(&self) {
        self.0.store(ptr::null_mut(), Relaxed);
    }
}
