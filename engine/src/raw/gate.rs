//! The one word of the pool that a hit reads. Anything but zero sends it down the slow path.

use crate::sys::{AtomicU32, SeqCst};

/// | Bits   | Meaning                          | Changed by                                   |
/// |--------|----------------------------------|----------------------------------------------|
/// | 0..24  | waiters that have no grant       | up: the waiter; down: whoever ends its wait  |
/// | 24     | closed                           | `close`; never cleared                       |
#[derive(Default)]
pub(super) struct Gate(AtomicU32);

/// A reading of the gate.
#[derive(Clone, Copy)]
pub(super) struct Reading(pub u32);

const WAITERS: u32 = (1 << 24) - 1;
pub(super) const CLOSED: u32 = 1 << 24;

impl Reading {
    pub fn waiters(self) -> u32 {
        self.0 & WAITERS
    }

    pub fn has(self, flags: u32) -> bool {
        self.0 & flags != 0
    }
}

impl Gate {
    #[inline]
    pub fn read(&self) -> Reading {
        Reading(self.0.load(SeqCst))
    }

    pub fn set(&self, flags: u32) {
        self.0.fetch_or(flags, SeqCst);
    }

    /// Counts one more waiter, unless there are `limit` already.
    pub fn add_waiter(&self, limit: u32) -> bool {
        let add = |word| (Reading(word).waiters() < limit).then_some(word + 1);
        self.0.fetch_update(SeqCst, SeqCst, add).is_ok()
    }

    pub fn remove_waiter(&self) {
        self.0.fetch_sub(1, SeqCst);
    }
}
