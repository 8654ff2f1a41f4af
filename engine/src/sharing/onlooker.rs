//! Reading a sheet without being a member. It writes nothing, so it leaves the dead where they are,
//! and only does not count them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::file::{self, POOL};
use super::folder::{self, Choice};
use super::ledger::id_of;
use super::sheet::{ARRIVING, GIFT, LEAVING, PORTABLE, Sheet, Token};
use super::{Ledger, Scope, SharingError};
use crate::Stats;
use crate::observe::{Holder, Holding, Snapshot, Waiters};
use crate::sys::{self, ROOM, Relaxed, SeqCst};

type Identity<'a> = (u64, &'a [u8], Scope);

fn read(sheet: &Sheet, (id, name, scope): Identity, is_taken: impl Fn(u32) -> bool) -> Snapshot {
    let alive = sheet.members().filter(|member| is_taken(member.seat()));
    let process = |member: Token| sheet.processes[member.desk()].load(Relaxed);
    let members: BTreeMap<_, _> = alive.map(|member| (member.0, process(member))).collect();
    let desks = || members.iter().map(|(&member, &process)| (Token(member).desk(), process));

    let holder = |(permit, word): (usize, u64)| {
        let meter = &sheet.meters[permit];
        let (holding, thread) = match () {
            () if word & GIFT != 0 => (Holding::Reserved, 0),
            () if word & (LEAVING | ARRIVING) != 0 => (Holding::Moving, 0),
            () if meter.is_idle() => (Holding::Idle, meter.thread()),
            () => (Holding::InUse, meter.thread()),
        };
        Some(Holder { process: *members.get(&Token::in_word(word)?.0)?, thread, holding })
    };
    let holders: Vec<_> = sheet.out().filter_map(holder).collect();
    let count = |holding| holders.iter().filter(|it| it.holding == holding).count() as u32;

    let waiters = |(desk, process): (usize, u32)| {
        let (count, since) = (sheet.waiters(desk), sheet.waiting_since[desk].load(Relaxed));
        let longest = Duration::from_nanos(sys::now().saturating_sub(since));
        (count > 0).then_some(Waiters { process, count, longest })
    };
    let mut waiters: Vec<_> = desks().filter_map(waiters).collect();
    waiters.sort_by_key(|it| std::cmp::Reverse(it.longest));

    let figures = desks().map(|(desk, _)| sheet.figures[desk].load(SeqCst));
    let (last_limit, unqueued) = (sheet.last_limit.load(Relaxed), sheet.unqueued());
    let limit = figures.filter(|&figure| figure != 0).min().unwrap_or(last_limit & !PORTABLE);
    let stats = Stats {
        max_size: limit.min(ROOM as u32),
        in_use: count(Holding::InUse) + count(Holding::Moving),
        idle: count(Holding::Idle),
        waiting: waiters.iter().map(|it| it.count).fold(0, u32::saturating_add),
        breaker: sheet.breaker.state(),
        bytes: size_of::<Sheet>(),
        ..sheet.tally.read(unqueued)
    };
    let (wait_times, create_times) = sheet.tally.times(unqueued);
    Snapshot {
        id,
        name: Some(name.into()),
        scope,
        portable: last_limit & PORTABLE != 0,
        members: members.len() as u32,
        stats,
        wait_times,
        create_times,
        holders,
        waiters,
    }
}

impl Ledger {
    pub fn snapshot(&self) -> Snapshot {
        let scope = if self.file.is_some() { Scope::Host } else { Scope::Process };
        let is_taken =
            |seat| self.file.as_ref().is_none_or(|it| seat == it.seat || it.is_taken(seat));
        read(self.sheet(), (self.id, &self.name, scope), is_taken)
    }
}

/// The folder that is used if `configured` is given.
pub(crate) fn folder_path(configured: Option<&Path>) -> PathBuf {
    Choice::new(configured).path()
}

fn read_file(path: &Path, unused_too: bool) -> Result<Option<Snapshot>, SharingError> {
    let peeked = file::peek(path, |file| unused_too || file::is_open_anywhere(file))?;
    Ok(peeked.map(|(file, mapping, head)| {
        let identity = (id_of(head.digest, Scope::Host), &*head.name, Scope::Host);
        // SAFETY: as in `Ledger::sheet`.
        read(unsafe { &*mapping.tail() }, identity, |seat| file::is_taken(&file, seat))
    }))
}

/// The host pool of one name, if it has a file.
pub(crate) fn read_named(folder: &Path, name: &[u8]) -> Result<Option<Snapshot>, SharingError> {
    let Some(folder) = folder::find(folder)? else { return Ok(None) };
    read_file(&file::path_of(&folder, Sha256::digest(name).into()), true)
}

/// Each host pool of a folder, or why it cannot be read.
pub(crate) fn read_folder(
    folder: &Path,
    unused_too: bool,
) -> Result<Vec<Result<Snapshot, SharingError>>, SharingError> {
    let Some(folder) = folder::find(folder)? else { return Ok(Vec::new()) };
    let files = folder::list(&folder, POOL)?.into_iter();
    Ok(files.filter_map(|(path, _)| read_file(&path, unused_too).transpose()).collect())
}
