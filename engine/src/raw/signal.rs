//! The one word of a worker: what others want from it, and where it sleeps.

use std::sync::Arc;
use std::task::Wake;

use crate::sys::{Bell, Futex, Nanos, SeqCst};

/// A lane of a pool with callbacks has chores.
pub(crate) const DRIVEN_CHORES: u32 = 1;
/// A lane of a pool without callbacks has chores, which only its caller can do.
pub(crate) const MANUAL_CHORES: u32 = 2;
/// A wait of this worker should look again.
pub(crate) const WOKEN: u32 = 4;
/// The worker is asleep, or about to be. Cleared by the one thread that wakes it.
const PARKED: u32 = 8;

/// Anyone raises a bit, and only the worker lowers it, before it looks for the cause.
#[derive(Default)]
#[repr(align(64))]
pub(crate) struct Signal {
    futex: Futex,
    /// Rung with each bit that goes up, for a worker that sleeps in an event loop.
    pub bell: Bell,
}

impl Signal {
    #[inline]
    pub fn read(&self) -> u32 {
        self.futex.word.load(SeqCst)
    }

    pub fn raise(&self, bit: u32) {
        let raise = |word| (word & bit == 0).then_some((word | bit) & !PARKED);
        if let Ok(before) = self.futex.word.fetch_update(SeqCst, SeqCst, raise) {
            self.bell.ring();
            if before & PARKED != 0 {
                self.futex.wake();
            }
        }
    }

    /// Lowers a bit, and says whether it was up.
    pub fn lower(&self, bit: u32) -> bool {
        self.read() & bit != 0 && self.futex.word.fetch_and(!bit, SeqCst) & bit != 0
    }

    /// Sleeps until one of `bits` is up, or `deadline`. May return early.
    pub fn park(&self, bits: u32, deadline: Nanos) {
        let park = |word| (word & bits == 0).then_some(word | PARKED);
        if let Ok(before) = self.futex.word.fetch_update(SeqCst, SeqCst, park) {
            self.futex.wait(before | PARKED, deadline);
            self.lower(PARKED);
        }
    }
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.raise(WOKEN);
    }
}
