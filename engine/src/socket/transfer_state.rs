//! What a slot of a moving pool keeps for its connection's next holder.

use std::ops::Deref;

use super::secret::{SecretCell, SecretFacts};
use crate::sys::{AtomicU32, AtomicU64, DupSocket, Nanos, Relaxed};
use crate::types::{Facts, HangUp, MAX_FACTS, Unmoved};

/// Where a slot's connection is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SocketLocation {
    /// Under the slot's resource, if there is one.
    Attached,
    /// Under the resource, and for this reason it may not move.
    Kept(Unmoved),
    /// Only in the pool's duplicate. The resource has `/dev/null`, and cannot write to it.
    Packed,
    /// Only in the pool's duplicate, and the slot has no resource yet.
    Arrived,
}

/// What decides for how long a connection may still be used.
#[derive(Clone, Copy, Debug)]
pub(crate) struct History {
    pub made_at: Nanos,
    pub expires_at: Nanos,
    /// The calls of `invalidate` that its last holder had applied.
    pub invalidations: u32,
}

/// A connection that no slot holds.
pub(crate) struct DetachedSocket {
    pub socket: DupSocket,
    pub hang_up: HangUp,
    pub history: History,
    pub facts: CarriedFacts,
}

/// The facts of a connection that no slot holds.
#[expect(clippy::large_enum_variant, reason = "a move of plain facts does not allocate")]
pub(crate) enum CarriedFacts {
    Short(Facts),
    Secret(SecretFacts),
}

impl CarriedFacts {
    /// Only a self-contained pool has facts that are not short.
    pub fn new(bytes: &[u8]) -> Self {
        Facts::new(bytes).map_or_else(|| Self::Secret(SecretFacts::new(bytes)), Self::Short)
    }
}

impl Deref for CarriedFacts {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Short(facts) => facts,
            Self::Secret(facts) => facts,
        }
    }
}

const PACKED: u32 = 1 << 8;
const ARRIVED: u32 = 2 << 8;

/// Relaxed: the slot's holder writes it, and publishes it with its next change of the slot's state.
/// Any other reader then has to take the slot from the state that it read beforehand.
#[derive(Default)]
pub(super) struct TransferState {
    location: AtomicU32,
    /// For a connection that has arrived, these two are from its [`History`].
    pub invalidations: AtomicU32,
    pub expires_at: AtomicU64,
    /// A self-contained pool's facts. Any other's are in the two fields after this.
    pub secret: SecretCell,
    facts_len: AtomicU32,
    facts: [[AtomicU64; 8]; MAX_FACTS / 64],
}

impl TransferState {
    pub fn location(&self) -> SocketLocation {
        match self.location.load(Relaxed) {
            PACKED => SocketLocation::Packed,
            ARRIVED => SocketLocation::Arrived,
            it => Unmoved::from_number(it).map_or(SocketLocation::Attached, SocketLocation::Kept),
        }
    }

    pub fn set_location(&self, location: SocketLocation) {
        let number = match location {
            SocketLocation::Attached => 0,
            SocketLocation::Kept(reason) => reason as u32,
            SocketLocation::Packed => PACKED,
            SocketLocation::Arrived => ARRIVED,
        };
        self.location.store(number, Relaxed);
    }

    pub fn facts(&self) -> Facts {
        let (len, mut bytes) = (self.facts_len.load(Relaxed) as usize, [[0; 8]; MAX_FACTS / 8]);
        let words = bytes.iter_mut().zip(self.facts.as_flattened()).take(len.div_ceil(8));
        words.for_each(|(bytes, word)| *bytes = word.load(Relaxed).to_ne_bytes());
        Facts::new(&bytes.as_flattened()[..len]).expect("they were facts before")
    }

    pub fn set_facts(&self, facts: &[u8]) {
        self.facts_len.store(facts.len() as u32, Relaxed);
        for (chunk, word) in facts.chunks(8).zip(self.facts.as_flattened()) {
            let mut bytes = [0; 8];
            bytes[..chunk.len()].copy_from_slice(chunk);
            word.store(u64::from_ne_bytes(bytes), Relaxed);
        }
    }
}
