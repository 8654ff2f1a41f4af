//! What a slot of a moving pool keeps for its connection's next holder.

use crate::sys::{AtomicU32, AtomicU64, Nanos, Relaxed};
use crate::{Facts, MAX_FACTS, Unmoved};

/// Where a slot's connection is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stowage {
    /// Under its resource, if there is one.
    Attached,
    /// Likewise, and it may not move.
    Kept(Unmoved),
    /// In the wire alone: the resource has `/dev/null`, and cannot write to it.
    Packed,
    /// In the wire alone, and the slot has no resource yet.
    Arrived,
}

const PACKED: u32 = 1 << 8;
const ARRIVED: u32 = 2 << 8;

/// Relaxed: the slot's holder writes it, and its next change of state publishes it. Anybody else
/// reads it, and then wins the slot from the state that it read first.
pub(super) struct Cargo {
    stowage: AtomicU32,
    length: AtomicU32,
    /// Of a connection that has arrived: as in its [`History`](crate::sharing::History).
    pub invalidations: AtomicU32,
    pub expires_at: AtomicU64,
    words: [AtomicU64; MAX_FACTS / 8],
}

impl Default for Cargo {
    fn default() -> Self {
        Self {
            stowage: AtomicU32::default(),
            length: AtomicU32::default(),
            invalidations: AtomicU32::default(),
            expires_at: AtomicU64::new(Nanos::MAX),
            words: std::array::from_fn(|_| AtomicU64::default()),
        }
    }
}

impl Cargo {
    pub fn stowage(&self) -> Stowage {
        match self.stowage.load(Relaxed) {
            PACKED => Stowage::Packed,
            ARRIVED => Stowage::Arrived,
            number => Unmoved::from_number(number).map_or(Stowage::Attached, Stowage::Kept),
        }
    }

    pub fn set_stowage(&self, stowage: Stowage) {
        let number = match stowage {
            Stowage::Attached => 0,
            Stowage::Kept(reason) => reason as u32,
            Stowage::Packed => PACKED,
            Stowage::Arrived => ARRIVED,
        };
        self.stowage.store(number, Relaxed);
    }

    pub fn facts(&self) -> Facts {
        let (length, mut bytes) = (self.length.load(Relaxed) as usize, [[0; 8]; MAX_FACTS / 8]);
        let words = bytes.iter_mut().zip(&self.words).take(length.div_ceil(8));
        words.for_each(|(bytes, word)| *bytes = word.load(Relaxed).to_ne_bytes());
        Facts::new(&bytes.as_flattened()[..length]).expect("they were facts before")
    }

    pub fn set_facts(&self, facts: &Facts) {
        self.length.store(facts.len() as u32, Relaxed);
        for (chunk, word) in facts.chunks(8).zip(&self.words) {
            let mut bytes = [0; 8];
            bytes[..chunk.len()].copy_from_slice(chunk);
            word.store(u64::from_ne_bytes(bytes), Relaxed);
        }
    }
}
