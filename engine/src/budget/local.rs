//! The permit counter.

use crate::sys::{AtomicU64, SeqCst};

/// `limit << 32 | permits out`. They share a word so that taking a permit sees the current limit.
pub(super) struct LocalBudget(AtomicU64);

fn split(word: u64) -> (u32, u32) {
    (word as u32, (word >> 32) as u32)
}

impl LocalBudget {
    pub fn new(limit: u32) -> Self {
        Self(AtomicU64::new(u64::from(limit) << 32))
    }

    /// `admits` is asked with the permits that are out, if the limit leaves room.
    pub fn try_take(&self, admits: impl Fn(u32) -> bool) -> bool {
        let has_room = |(out, limit)| out < limit && admits(out);
        let take = |word| has_room(split(word)).then_some(word + 1);
        self.0.fetch_update(SeqCst, SeqCst, take).is_ok()
    }

    /// Counts a permit whatever the limit is.
    pub fn add(&self) {
        self.0.fetch_add(1, SeqCst);
    }

    pub fn remove(&self) {
        let before = self.0.fetch_sub(1, SeqCst);
        debug_assert!(before as u32 > 0, "a permit was given back twice");
    }

    pub fn set_limit(&self, limit: u32) {
        let set = |word| Some(u64::from(limit) << 32 | u64::from(split(word).0));
        let _ = self.0.fetch_update(SeqCst, SeqCst, set);
    }

    /// The permits that are out, and the limit.
    pub fn read(&self) -> (u32, u32) {
        split(self.0.load(SeqCst))
    }

    pub fn excess(&self) -> u32 {
        let (out, limit) = self.read();
        out.saturating_sub(limit)
    }

    pub fn reset_after_fork(&self) {
        self.0.fetch_and(u64::MAX << 32, SeqCst);
    }
}
