//! A process's hold on a host pool's file: opening it, and taking a seat in it.
//!
//! Each process that has it open holds an open-file-description lock on one of the first `ROOM`
//! bytes, its seat, and a read lock on [`PRESENCE`].

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::anchor::Anchor;
use super::format::{Head, VERSION, create, map, read_head};
use super::{MAX_SHARED, SharingError, folder};
use crate::sys::{self, Doorbell, Lock, Mapping, ROOM};

const PRESENCE: Range<u64> = ROOM as u64..ROOM as u64 + 1;

pub(super) const POOL: &str = ".pool";
pub(super) const DRAFT: &str = ".draft";
pub(super) const BELL: &str = ".bell";

pub(super) enum Failure {
    /// It may pass in a moment.
    ForNow(SharingError),
    ForGood(SharingError),
}

impl From<SharingError> for Failure {
    fn from(cause: SharingError) -> Self {
        Self::ForGood(cause)
    }
}

pub(super) struct PoolFile {
    path: PathBuf,
    inode: (u64, u64),
    /// Tells this file from any other at its path, a copy of it too.
    mark: u64,
    pub seat: u32,
    anchor: Anchor,
    /// Dropped before `locks`, while the seat is still this process's.
    doorbell: Doorbell,
    /// Not the description that is mapped: a fork child's mapping would keep its locks alive.
    locks: File,
}

fn inode(status: &Metadata) -> (u64, u64) {
    (status.dev(), status.ino())
}

fn open_existing(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).write(true).custom_flags(sys::PLAIN_FILE).open(path)
}

pub(super) fn failed<'a>(path: &'a Path, what: &'a str) -> impl Fn(io::Error) -> SharingError + 'a {
    move |cause| SharingError::at(path, format_args!("cannot be {what}: {cause}"))
}

fn deleted(path: &Path) -> SharingError {
    let cause = "was deleted or replaced while in use, and a second budget is refused: \
                 end the pools or processes that used the old file";
    SharingError::at(path, cause)
}

fn seat_byte(seat: u32) -> Range<u64> {
    seat.into()..u64::from(seat) + 1
}

pub(super) fn path_of(folder: &Path, digest: [u8; 32]) -> PathBuf {
    let stem = u128::from_be_bytes(std::array::from_fn(|at| digest[at]));
    folder.join(format!("{stem:032x}{POOL}"))
}

pub(super) fn bell_prefix(nonce: u64) -> String {
    format!("{nonce:016x}-")
}

impl PoolFile {
    /// Opens the file of a name, or makes it, and starts to use it.
    pub fn open(folder: &Path, name: &[u8], digest: [u8; 32]) -> Result<(Mapping, Self), Failure> {
        let folder = folder::prepare(folder)?;
        let path = path_of(&folder, digest);
        let anchor = Anchor::new(&folder, &path).map_err(failed(&folder, "opened"))?;
        let not_now = || Failure::ForNow(deleted(&path));
        if fs::symlink_metadata(&path).is_err_and(|cause| cause.kind() == ErrorKind::NotFound) {
            if anchor.has_others(None).map_err(failed(&folder, "locked"))? && !path.exists() {
                return Err(not_now());
            }
            folder::tidy(&folder);
            create(&path, name, digest).map_err(failed(&path, "made"))?;
        }
        let (mapped, status) = open_private(&path)?;
        let (mapping, Head { nonce, .. }) = map(&path, &mapped, &status, |it| it == digest)?;
        let (locks, again) = open_private(&path)?;
        let lock = |range, lock| sys::lock(&locks, range, lock).map_err(failed(&path, "locked"));
        if inode(&again) != inode(&status) || !lock(PRESENCE, Lock::Shared)? {
            return Err(not_now());
        }
        let mut seat = 0;
        while !lock(seat_byte(seat), Lock::Exclusive)? {
            seat += 1;
            if seat as usize == ROOM {
                let cause = format!("has no room: {MAX_SHARED} processes have it open");
                return Err(SharingError::at(&path, cause).into());
            }
        }
        let mark = nonce ^ status.ino();
        anchor.set(mark, Lock::Shared).map_err(failed(&folder, "locked"))?;
        if anchor.has_others(Some(mark)).map_err(failed(&folder, "locked"))?
            || inode_at(&path) != Some(inode(&status))
        {
            return Err(not_now());
        }
        let doorbell = Doorbell::bind(&folder, bell_prefix(nonce), seat, BELL)
            .map_err(failed(&folder, "given a socket"))?;
        // Only so that the files that were used last are kept.
        let _ = locks.set_modified(SystemTime::now());
        Ok((mapping, Self { path, inode: inode(&status), mark, seat, anchor, doorbell, locks }))
    }

    /// After [`stop_using`](Self::stop_using); the caller then checks that it is in place. A
    /// newcomer finds it gone and then tests the anchor, so one of the two sees the other.
    pub fn use_again(&self) -> bool {
        self.anchor.set(self.mark, Lock::Shared).is_ok()
    }

    pub fn stop_using(&self) {
        let _ = self.anchor.set(self.mark, Lock::None);
    }

    pub fn is_in_place(&self) -> bool {
        inode_at(&self.path) == Some(self.inode)
    }

    /// The second guard, for a newcomer that has no anchor in common with this process.
    pub fn check_not_replaced(&self, overwritten: bool) -> Result<(), SharingError> {
        let replaced = overwritten || inode_at(&self.path).is_some_and(|inode| inode != self.inode);
        if replaced { Err(deleted(&self.path)) } else { Ok(()) }
    }

    pub fn is_taken(&self, seat: u32) -> bool {
        is_taken(&self.locks, seat)
    }

    pub fn ring(&self, seat: u32) -> bool {
        self.doorbell.ring(seat)
    }

    pub fn send(&self, seat: u32, bytes: &[u8], descriptor: BorrowedFd) -> bool {
        self.doorbell.send(seat, bytes, descriptor)
    }

    pub fn receive(&self, into: &mut [u8]) -> Option<(usize, Option<OwnedFd>)> {
        self.doorbell.receive(into)
    }

    pub fn doorbell(&self) -> RawFd {
        self.doorbell.descriptor()
    }

    /// # Safety
    /// Nothing may use or drop it afterwards.
    pub unsafe fn close_inherited(&self) {
        let all = self.anchor.descriptors().chain([self.locks.as_raw_fd(), self.doorbell()]);
        // SAFETY: passed on from the caller.
        all.for_each(|descriptor| unsafe { sys::close(descriptor) });
    }
}

/// Whether another live process has the seat. In doubt it has.
pub(super) fn is_taken(file: &File, seat: u32) -> bool {
    sys::is_locked(file, seat_byte(seat)).unwrap_or(true)
}

pub(super) fn is_open_anywhere(file: &File) -> bool {
    sys::is_locked(file, PRESENCE).unwrap_or(true)
}

/// Maps a file for an onlooker, who takes no seat and writes nothing. `None` if it has gone, or
/// if it fails `test`.
pub(super) fn peek(
    path: &Path,
    test: impl Fn(&File) -> bool,
) -> Result<Option<(File, Mapping, Head)>, SharingError> {
    let (file, status) = match open_private(path) {
        Ok(opened) if test(&opened.0) => opened,
        Ok(_) | Err(Failure::ForNow(_)) => return Ok(None),
        Err(Failure::ForGood(cause)) => return Err(cause),
    };
    let is_its_digest = |digest| path.ends_with(path_of(Path::new(""), digest));
    map(path, &file, &status, is_its_digest).map(|(mapping, head)| Some((file, mapping, head)))
}

fn inode_at(path: &Path) -> Option<(u64, u64)> {
    fs::symlink_metadata(path).ok().as_ref().map(inode)
}

fn open_private(path: &Path) -> Result<(File, Metadata), Failure> {
    let file = match open_existing(path) {
        Ok(file) => file,
        Err(cause) if cause.kind() == ErrorKind::NotFound => {
            return Err(Failure::ForNow(failed(path, "opened")(cause)));
        }
        Err(cause) => {
            if let Ok(status) = fs::symlink_metadata(path) {
                folder::check_private(path, &status, 0o600)?;
            }
            return Err(failed(path, "opened")(cause).into());
        }
    };
    let status = file.metadata().map_err(failed(path, "read"))?;
    folder::check_private(path, &status, 0o600)?;
    Ok((file, status))
}

/// Removes a file of this version that no process has open, unless `spare` says otherwise. Gives
/// the nonce of one that stays.
pub(super) fn remove_if_unused(path: &Path, spare: impl FnOnce() -> bool) -> Option<u64> {
    let file = open_existing(path).ok()?;
    let head = read_head(&file)?;
    let is_unused = head.version == VERSION && !is_open_anywhere(&file);
    let removed = is_unused
        && !spare()
        && sys::lock(&file, PRESENCE, Lock::Exclusive).unwrap_or(false)
        && inode_at(path) == file.metadata().ok().as_ref().map(inode)
        && fs::remove_file(path).is_ok();
    (!removed).then_some(head.nonce)
}
