//! The one word of the pool that a hit reads. Anything but zero sends it down the slow path.

use std::sync::atomic::AtomicPtr;

use crate::sys::{AtomicU32, SeqCst};

/// | Bits   | Meaning                          | Changed by                                   |
/// |--------|----------------------------------|----------------------------------------------|
/// | 0..24  | waiters that have no grant       | up: the waiter; down: whoever ends its wait  |
/// | 24     | closed                           | `close`; never cleared                       |
/// | 25     | more permits out than the limit  | `resize`, and refunds after it               |
/// | 26     | the breaker has to see each call | whoever moves the breaker                    |
/// | 27     | a setting adds work to each call | nobody                                       |
/// | 28     | another member needs a permit    | up: that member; down: this pool             |
/// | 29     | a member gave an order to all    | likewise                                     |
/// | 30     | the ledger has news of any kind  | likewise                                     |
/// | 31     | oldest first, which has its own hit | nobody                                    |
///
/// A named pool's word is in its ledger, where other members set bits and never clear one.
#[derive(Default)]
pub(super) struct Gate {
    /// Points to `own` or into the ledger, from before the pool is first shared. Loom leaves it out.
    word: AtomicPtr<AtomicU32>,
    /// Always has the lasting flags, which a fork child cannot trust its parent's word for.
    own: AtomicU32,
}

/// A reading of the gate.
#[derive(Clone, Copy)]
pub(super) struct Reading(pub u32);

const WAITERS: u32 = (1 << 24) - 1;
pub(super) const CLOSED: u32 = 1 << 24;
pub(crate) const OVER: u32 = 1 << 25;
pub(super) const BREAKER: u32 = 1 << 26;
pub(super) const WATCHED: u32 = 1 << 27;
pub(crate) const RIVALS: u32 = 1 << 28;
pub(super) const ORDERS: u32 = 1 << 29;
pub(crate) const NEWS: u32 = 1 << 30;
pub(super) const OLDEST_FIRST: u32 = 1 << 31;

/// What other members may set.
pub(crate) const ALERTS: u32 = OVER | BREAKER | RIVALS | ORDERS | NEWS;
const LASTING: u32 = CLOSED | WATCHED | OLDEST_FIRST;

/// The waiters in another member's gate.
pub(crate) fn waiters_in(word: &AtomicU32) -> u32 {
    Reading(word.load(SeqCst)).waiters()
}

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
    fn word(&self) -> &AtomicU32 {
        // SAFETY: by the contract of `move_to`, which `Core::new` calls first.
        unsafe { &*self.word.load(SeqCst) }
    }

    /// Uses `word` from now on, or its own. There must be no waiter.
    ///
    /// # Safety
    /// The word must live, and the gate stay where it is, for as long as the gate is used.
    pub unsafe fn move_to(&self, word: Option<&AtomicU32>) {
        let word = word.unwrap_or(&self.own);
        self.word.store(std::ptr::from_ref(word).cast_mut(), SeqCst);
        word.fetch_or(self.own.load(SeqCst) & LASTING, SeqCst);
    }

    #[inline]
    pub fn read(&self) -> Reading {
        Reading(self.word().load(SeqCst))
    }

    /// Sets a lasting flag. This and `move_to` each write and then read, so one sees the other.
    pub fn set_for_good(&self, flag: u32) {
        self.own.fetch_or(flag, SeqCst);
        self.word().fetch_or(flag, SeqCst);
    }

    /// Clears a flag, and says whether it was set.
    pub fn clear(&self, flag: u32) -> bool {
        self.read().has(flag) && self.word().fetch_and(!flag, SeqCst) & flag != 0
    }

    /// Makes `flag` say what `fact` does. Whoever changes the fact calls this, and the last to
    /// write the flag checks the fact afterwards.
    pub fn mirror(&self, flag: u32, fact: impl Fn() -> bool) {
        loop {
            match (fact(), self.read().has(flag)) {
                (true, false) => _ = self.word().fetch_or(flag, SeqCst),
                (false, true) => _ = self.clear(flag),
                _ => return,
            }
        }
    }

    /// Keeps only the lasting flags, in a fork child.
    pub fn forget(&self) {
        self.own.fetch_and(LASTING, SeqCst);
        // SAFETY: it is the gate's own word.
        unsafe { self.move_to(None) };
    }

    /// Counts one more waiter, unless there are `limit` already.
    pub fn add_waiter(&self, limit: u32) -> bool {
        let add = |word| (Reading(word).waiters() < limit).then(|| word + 1);
        self.word().fetch_update(SeqCst, SeqCst, add).is_ok()
    }

    pub fn remove_waiter(&self) {
        self.word().fetch_sub(1, SeqCst);
    }
}
