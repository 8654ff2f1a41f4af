//! Facts that are a connection's whole state, keys included, and so must have one owner.

use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr};

use crate::sys::Relaxed;
use crate::types::Facts;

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

/// One slot's secret facts, or null. The slot's holder owns them, or else its revoker. They are
/// behind a pointer so that a revoker can wipe them while the slot is being used again.
///
/// Relaxed: the holder writes the pointer, and publishes it with its next change of the slot's
/// state. A revoker has to take the slot from the state that it read beforehand.
#[derive(Default)]
pub(super) struct SecretCell(AtomicPtr<Facts>);

/// What a [`SecretCell`] pointed to at one time.
#[derive(Clone, Copy)]
pub(crate) struct SecretSnapshot(*mut Facts);

impl SecretSnapshot {
    /// Moves the facts out, and wipes their memory.
    ///
    /// # Safety
    /// The caller must have taken the pointer out of its cell, or have revoked the slot from the
    /// generation in which it took this snapshot.
    pub unsafe fn into_facts(self) -> Option<Facts> {
        // SAFETY: the cell owned the box, and the slot's next holder only forgets its address.
        let mut boxed = (!self.0.is_null()).then(|| unsafe { Box::from_raw(self.0) })?;
        let facts = *boxed;
        boxed.wipe();
        Some(facts)
    }
}

impl SecretCell {
    /// Holder only.
    pub fn put(&self, facts: &Facts) {
        self.take();
        if !facts.is_empty() {
            self.0.store(Box::into_raw(Box::new(*facts)), Relaxed);
        }
    }

    /// Holder only.
    pub fn take(&self) -> Option<Facts> {
        // SAFETY: the swap took the pointer out of the cell.
        unsafe { SecretSnapshot(self.0.swap(ptr::null_mut(), Relaxed)).into_facts() }
    }

    /// Holder only.
    pub fn copy(&self) -> Option<Facts> {
        // SAFETY: nobody else frees the box while the caller holds the slot.
        unsafe { self.0.load(Relaxed).as_ref() }.copied()
    }

    pub fn snapshot(&self) -> SecretSnapshot {
        SecretSnapshot(self.0.load(Relaxed))
    }

    /// For a slot that has been revoked, whose revoker owns the facts.
    pub fn forget(&self) {
        self.0.store(ptr::null_mut(), Relaxed);
    }
}
