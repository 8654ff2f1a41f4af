//! What anyone may read about a slot. A named pool keeps these in its shared budget, apart from the
//! slot's state. So any process can read them, and none can take a slot by writing to them.

use crate::sys::{AtomicU32, AtomicU64, Relaxed, SeqCst};

/// Only the slot's holder writes it. Relaxed: the holder's next compare-and-swap of the slot's
/// state publishes each write. Part of the shared file's format.
#[derive(Default)]
#[repr(C)]
pub(crate) struct SlotStats {
    /// The leases that nobody waited for, of every resource that has had this record.
    uses: AtomicU64,
    /// Only a shared budget's is kept true, and read.
    idle: AtomicU32,
    /// The thread that had the slot last, which the fast path never changes. loom does not model
    /// it.
    thread: std::sync::atomic::AtomicU32,
}

impl SlotStats {
    #[inline]
    pub fn uses(&self) -> u64 {
        self.uses.load(Relaxed)
    }

    #[inline]
    pub fn count_lease(&self) {
        self.set_idle(false);
        self.count_use();
    }

    #[inline]
    pub fn count_use(&self) {
        self.uses.store(self.uses().wrapping_add(1), Relaxed);
    }

    /// `SeqCst` keeps this read after the reader's write to the holder's pool flags.
    pub fn is_idle(&self) -> bool {
        self.idle.load(SeqCst) != 0
    }

    #[inline]
    pub fn set_idle(&self, idle: bool) {
        self.idle.store(idle.into(), Relaxed);
    }

    pub fn thread(&self) -> u32 {
        self.thread.load(Relaxed)
    }

    #[inline]
    pub fn set_thread(&self, thread: u32) {
        self.thread.store(thread, Relaxed);
    }

    /// False for contents that only a damaged file has.
    pub fn is_valid(&self) -> bool {
        self.idle.load(Relaxed) <= 1
    }
}
