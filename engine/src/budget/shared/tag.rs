//! What the other members may know of a member's key.

use std::num::NonZeroU32;

use sha2::{Digest, Sha256};

use super::file::{self, FolderChoice};
use super::layout::MemberId;
use crate::types::{Config, Shortage};

/// A salted hash of a member's key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Tag(NonZeroU32);

impl Tag {
    /// `None` for a pool without a key, and if the salt cannot be had.
    pub fn of(config: &Config, budget_id: u64) -> Option<Self> {
        let key = config.key.as_ref().filter(|_| config.moving)?;
        let salt = file::salt_of(&FolderChoice::new(config.folder.as_deref()).path());
        let salt = salt.map_err(|cause| Shortage::Salt.warn(cause)).ok()?;
        let hash = Sha256::new().chain_update(salt).chain_update(budget_id.to_le_bytes());
        let hash = hash.chain_update(key.digest()).finalize();
        NonZeroU32::new(u32::from_le_bytes(std::array::from_fn(|at| hash[at]))).map(Self)
    }

    /// The word that `member` publishes. It has the member's serial too, since the next member with
    /// that index may not write the word.
    pub fn to_word(self, member: MemberId) -> u64 {
        u64::from(member.short_serial()) << 32 | u64::from(self.0.get())
    }

    /// `None` unless `member` itself wrote the word.
    pub fn in_word(word: u64, member: MemberId) -> Option<Self> {
        let is_its_own = (word >> 32) as u32 == member.short_serial();
        NonZeroU32::new(word as u32).filter(|_| is_its_own).map(Self)
    }
}
