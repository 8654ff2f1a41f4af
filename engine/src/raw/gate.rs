//! The one word of the pool that a hit reads. Anything but zero sends it down the slow path.

use crate::sys::{AtomicU32, SeqCst};

/// | Bits   | Meaning                          | Changed by                                   |
/// |--------|----------------------------------|----------------------------------------------|
/// | 0..24  | waiters that have no grant       | up: the waiter; down: whoever ends its wait  |
/// | 24     | closed                           | `close`; never cleared                       |
/// | 25     | more permits out than the limit  | `resize`, and refunds after it               |
/// | 26     | the breaker has to see each call | whoever moves the breaker                    |
/// | 27     | a setting adds work to each call | nobody                                       |
#[derive(Default)]
pub(super) struct Gate(AtomicU32);

/// A reading of the gate.
#[derive(Clone, Copy)]
pub(super) struct Reading(pub u32);

const WAITERS: u32 = (1 << 24) - 1;
pub(super) const CLOSED: u32 = 1 << 24;
pub(super) const OVER: u32 = 1 << 25;
pub(super) const BREAKER: u32 = 1 << 26;
pub(super) const WATCHED: u32 = 1 << 27;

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

    /// Makes `flag` say what `fact` does. Whoever changes the fact calls this, and the last to
    /// write the flag checks the fact afterwards.
    pub fn mirror(&self, flag: u32, fact: impl Fn() -> bool) {
        loop {
            match (fact(), self.read().has(flag)) {
                (true, false) => self.set(flag),
                (false, true) => _ = self.0.fetch_and(!flag, SeqCst),
                _ => return,
            }
        }
    }

    /// Drops the waiters and their surplus, in a fork child.
    pub fn forget(&self) {
        self.0.fetch_and(!(WAITERS | OVER), SeqCst);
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
