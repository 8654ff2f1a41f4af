//! What a slot shows of itself. A named pool's meters are in its ledger, so any process can read
//! them, and nothing that another process writes can make a slot anybody's.

use crate::sys::{AtomicU32, AtomicU64, Relaxed, SeqCst};

/// Only the slot's holder writes it, Relaxed: its next exchange of the slot's state publishes that,
/// as it does a lane's cells.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Meter {
    /// Leases that nobody waited for, of every resource that has had this meter.
    uses: AtomicU64,
    idle: AtomicU32,
    /// The thread that had it last. A hit never changes that. Loom leaves it out.
    thread: std::sync::atomic::AtomicU32,
}

impl Meter {
    #[inline]
    pub fn uses(&self) -> u64 {
        self.uses.load(Relaxed)
    }

    #[inline]
    pub(super) fn count_lease(&self) {
        self.set_idle(false);
        self.uses.store(self.uses().wrapping_add(1), Relaxed);
    }

    /// `SeqCst` keeps it after the reader's write to the holder's gate.
    pub fn is_idle(&self) -> bool {
        self.idle.load(SeqCst) != 0
    }

    #[inline]
    pub(super) fn set_idle(&self, idle: bool) {
        self.idle.store(idle.into(), Relaxed);
    }

    pub fn thread(&self) -> u32 {
        self.thread.load(Relaxed)
    }

    #[inline]
    pub(super) fn set_thread(&self, thread: u32) {
        self.thread.store(thread, Relaxed);
    }

    pub fn is_sound(&self) -> bool {
        self.idle.load(Relaxed) <= 1
    }
}
