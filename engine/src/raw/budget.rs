//! The permits.

use crate::sys::{AtomicU64, SeqCst};

/// `limit << 32 | permits out`, in one word so that a grant always sees the current limit.
pub(super) struct Budget(AtomicU64);

fn split(word: u64) -> (u32, u32) {
    (word as u32, (word >> 32) as u32)
}

impl Budget {
    pub fn new(limit: u32) -> Self {
        Self(AtomicU64::new(u64::from(limit) << 32))
    }

    pub fn try_take(&self) -> bool {
        let take = |word| {
            let (out, limit) = split(word);
            (out < limit).then_some(word + 1)
        };
        self.0.fetch_update(SeqCst, SeqCst, take).is_ok()
    }

    /// Counts a permit that a ledger gave.
    pub fn add(&self) {
        self.0.fetch_add(1, SeqCst);
    }

    pub fn refund(&self) {
        let before = self.0.fetch_sub(1, SeqCst);
        debug_assert!(before as u32 > 0, "a permit was refunded twice");
    }

    pub fn set_limit(&self, limit: u32) {
        let set = |word| Some(u64::from(limit) << 32 | u64::from(split(word).0));
        let _ = self.0.fetch_update(SeqCst, SeqCst, set);
    }

    /// Writes off every permit, in a fork child.
    pub fn forget(&self) {
        self.0.fetch_and(u64::MAX << 32, SeqCst);
    }

    /// How many more permits are out than the limit now allows.
    pub fn excess(&self) -> u32 {
        let (out, limit) = self.read();
        out.saturating_sub(limit)
    }

    /// The permits that are out, and the limit.
    pub fn read(&self) -> (u32, u32) {
        split(self.0.load(SeqCst))
    }
}
