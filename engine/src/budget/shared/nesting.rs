//! Levels and marks in a shared budget: whom the members may serve, and what the holders wait for.

use std::path::Path;

use super::file::{FileCopy, ReadFolder};
use super::layout::{HeldPermit, MemberId, PermitFlags, PermitLine, SharedLayout};
use super::member::Member;
use super::segment::{RemoteWaiter, id_of};
use crate::policy::{BlockedHolders, Level, PermitMarks, PoolKey, TOP, Usage};
use crate::queue::Ticket;
use crate::sys::SeqCst;
use crate::types::Scope;

/// The bits of a file's key that are its nonce's. They tell apart the files of one name.
const NONCE_BITS: u32 = 22;

/// Above the nonce's bits, a key has 32 of the pool's id, by which its file is found.
fn key_of(id: u64, nonce: u64) -> PoolKey {
    u64::from(id as u32) << NONCE_BITS | nonce >> (u64::BITS - NONCE_BITS)
}

impl SharedLayout {
    pub fn marks(&self, permit: u32) -> &PermitMarks {
        &self.permit_lines[permit as usize].marks
    }

    /// A permit that is reserved for `member` is left out, since that member is to grant it.
    fn usage(&self, member: Option<MemberId>) -> Usage {
        let reserved = member.map(|it| it.with(PermitFlags::RESERVED));
        let level = |permit: HeldPermit| {
            let line = &self.permit_lines[permit.index];
            line.marks.level.get(line.stats.is_idle())
        };
        self.held_permits().filter(|it| Some(it.word) != reserved).filter_map(level).collect()
    }

    /// The lowest level of another member's waiter that may be served.
    pub(super) fn lowest_admitted(&self) -> Level {
        let limit = (!self.kept.is_empty()).then(|| self.capacity()).flatten();
        limit.map_or(0, |limit| self.kept.lowest_admitted(limit, self.usage(None)))
    }

    pub(super) fn level_of(&self, waiter: RemoteWaiter) -> Level {
        let word = self.member_lines[waiter.member.index()].demand_level.load(SeqCst);
        let is_current = Ticket::in_word(word) == waiter.ticket();
        if is_current { (word as Level).min(TOP) } else { 0 }
    }

    /// Counts a permit that is on its way to `waiter` as that waiter's.
    pub(super) fn mark_for(&self, permit: u32, waiter: RemoteWaiter) {
        if !self.kept.is_empty() {
            self.marks(permit).set_level(Some(self.level_of(waiter)));
        }
    }

    fn held_lines(&self) -> impl Iterator<Item = &PermitLine> {
        self.held_permits().map(|permit| &self.permit_lines[permit.index])
    }

    pub fn blocked_holders(&self) -> Option<BlockedHolders> {
        if self.capacity_may_rise() {
            return None;
        }
        let in_use = self.held_lines().filter(|line| line.marks.is_in_use(line.stats.is_idle()));
        BlockedHolders::new(in_use.map(|line| &line.marks.wait), self.capacity()?, || {
            self.lowest_admitted()
        })
    }
}

impl Member {
    /// `None` in process scope.
    pub fn key_of_file(&self) -> Option<PoolKey> {
        self.budget.file.as_ref().map(|file| key_of(self.budget.id, file.nonce))
    }

    /// The limit, and the permits that are in use at each level.
    pub fn usage(&self) -> (u32, Usage) {
        (self.layout().capacity().unwrap_or(0), self.layout().usage(Some(self.id)))
    }

    /// Whether a permit is free, or has an idle resource.
    pub fn has_spare_capacity(&self) -> bool {
        let busy = self.layout().held_lines().filter(|line| !line.stats.is_idle());
        Some(busy.count() as u32) < self.layout().capacity()
    }

    /// Comes before the publishing of a demand with this ticket.
    pub fn publish_level(&self, ticket: Ticket, level: Level) {
        if level > 0 {
            let line = &self.layout().member_lines[self.id.index()];
            line.demand_level.store(ticket.with(level.into()), SeqCst);
        }
    }
}

/// The name of the host pool with `key`, and its holders.
pub(crate) fn holders_in_file(folder: &Path, key: PoolKey) -> Option<(Box<[u8]>, BlockedHolders)> {
    let has_id = |path: &Path| {
        let stem = u128::from_str_radix(path.file_stem()?.to_str()?, 16).ok()?.to_be_bytes();
        let id = id_of(std::array::from_fn(|at| stem[at % stem.len()]), Scope::Host);
        Some(key_of(id, 0) >> NONCE_BITS == key >> NONCE_BITS)
    };
    let folder = ReadFolder::open(folder).ok()??;
    let path = folder.pool_files().ok()?.flatten().find(|path| has_id(path) == Some(true))?;
    let FileCopy { header, contents, .. } = folder.copy(&path, false).ok()??;
    if key_of(id_of(header.digest, Scope::Host), header.nonce) != key {
        return None;
    }
    // SAFETY: as in `SharedBudget::layout`.
    Some((header.name, unsafe { &*contents.tail::<SharedLayout>() }.blocked_holders()?))
}
