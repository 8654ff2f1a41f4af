//! A process's hold on a budget's file.

use std::fs::{self, File, Metadata};
use std::io::ErrorKind;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::header::{self, Header};
use super::locks::{self, IN_USE, inode, inode_at};
use super::unlink_guard::UnlinkGuard;
use super::{cleanup, folder};
use crate::budget::shared::layout::ROOM;
use crate::sys::{self, Lock, Mapping, NotifySocket};
use crate::types::{MAX_SHARED, SharingError};

pub(crate) enum OpenError {
    /// Another attempt may succeed in a moment.
    Transient(SharingError),
    Permanent(SharingError),
}

impl From<SharingError> for OpenError {
    fn from(cause: SharingError) -> Self {
        Self::Permanent(cause)
    }
}

pub(crate) struct PoolFile {
    path: PathBuf,
    inode: (u64, u64),
    /// Tells this file from any other at its path, even from a copy of it.
    fingerprint: u64,
    pub process_index: u32,
    guard: UnlinkGuard,
    /// Dropped before `locks`, while the process index is still this process's.
    pub socket: NotifySocket,
    /// The description that is mapped is another one, since a fork child's mapping would keep these
    /// locks alive.
    locks: File,
}

fn deleted(path: &Path) -> SharingError {
    let cause = "was deleted or replaced while in use, and a second budget is refused: \
                 end the pools or processes that used the old file";
    SharingError::at(path, cause)
}

impl PoolFile {
    /// Opens the file of a name, or makes it, and takes a process index in it.
    pub fn open(
        folder: &Path,
        name: &[u8],
        digest: [u8; 32],
    ) -> Result<(Mapping, Self), OpenError> {
        let folder = folder::prepare(folder)?;
        let (path, failed) = (folder::path_of(&folder, digest), SharingError::cannot_be);
        let guard = UnlinkGuard::new(&folder, &path).map_err(failed(&folder, "opened"))?;
        let has_other_file = |own| guard.has_other_file(own).map_err(failed(&folder, "locked"));
        let not_now = || Err(OpenError::Transient(deleted(&path)));
        if fs::symlink_metadata(&path).is_err_and(|cause| cause.kind() == ErrorKind::NotFound) {
            if has_other_file(None)? && !path.exists() {
                return not_now();
            }
            cleanup::remove_unused(&folder);
            header::create(&path, name, digest).map_err(failed(&path, "made"))?;
        }
        let (mapped, status) = open_private(&path)?;
        let (mapping, Header { nonce, .. }) =
            header::map(&path, &mapped, &status, |it| it == digest)?;
        let (locks, again) = open_private(&path)?;
        let lock = |range, lock| sys::lock(&locks, range, lock).map_err(failed(&path, "locked"));
        if inode(&again) != inode(&status) || !lock(IN_USE, Lock::Shared)? {
            return not_now();
        }
        let mut process_index = 0;
        while !lock(locks::byte_of(process_index), Lock::Exclusive)? {
            process_index += 1;
            if process_index as usize == ROOM {
                let cause = format!("has no room: {MAX_SHARED} processes have it open");
                return Err(SharingError::at(&path, cause).into());
            }
        }
        let (fingerprint, inode) = (nonce ^ status.ino(), inode(&status));
        guard.set(fingerprint, Lock::Shared).map_err(failed(&folder, "locked"))?;
        if has_other_file(Some(fingerprint))? || inode_at(&path) != Some(inode) {
            return not_now();
        }
        let prefix = folder::socket_prefix(nonce);
        let socket = NotifySocket::bind(&folder, prefix, process_index, folder::SOCKET)
            .map_err(failed(&folder, "given a socket"))?;
        // The clean-up keeps the files that were used last.
        let _ = locks.set_modified(SystemTime::now());
        Ok((mapping, Self { path, inode, fingerprint, process_index, guard, socket, locks }))
    }

    /// Undoes [`drop_guard`](Self::drop_guard). The caller then checks that the file is in place. A
    /// new process finds the file gone and then tests the guard, so one of the two sees the other.
    pub fn take_guard(&self) -> bool {
        self.guard.set(self.fingerprint, Lock::Shared).is_ok()
    }

    pub fn drop_guard(&self) {
        let _ = self.guard.set(self.fingerprint, Lock::None);
    }

    pub fn is_in_place(&self) -> bool {
        inode_at(&self.path) == Some(self.inode)
    }

    /// A second defence, against a new process that cannot see this one's unlink guard.
    pub fn check_not_replaced(&self, is_overwritten: bool) -> Result<(), SharingError> {
        let is_replaced = is_overwritten || inode_at(&self.path).is_some_and(|it| it != self.inode);
        if is_replaced { Err(deleted(&self.path)) } else { Ok(()) }
    }

    pub fn is_alive(&self, process_index: u32) -> bool {
        process_index == self.process_index || locks::is_locked_by(&self.locks, process_index)
    }

    /// # Safety
    /// Nothing may use or drop `self` afterwards.
    pub unsafe fn close_inherited(&self) {
        for fd in self.guard.descriptors().chain([self.locks.as_fd(), self.socket.as_fd()]) {
            // SAFETY: passed on from the caller.
            unsafe { rustix::io::close(fd.as_raw_fd()) };
        }
    }
}

/// Maps a file for a reader, which takes no process index and writes nothing. `None` if the file
/// has gone, or if no process has it open, unless `unused_too`.
pub(crate) fn peek(
    path: &Path,
    unused_too: bool,
) -> Result<Option<(File, Mapping, Header)>, SharingError> {
    let (file, status) = match open_private(path) {
        Ok(opened) if unused_too || locks::is_in_use(&opened.0) => opened,
        Ok(_) | Err(OpenError::Transient(_)) => return Ok(None),
        Err(OpenError::Permanent(cause)) => return Err(cause),
    };
    let is_its_digest = |digest| path.ends_with(folder::path_of(Path::new(""), digest));
    let (mapping, header) = header::map(path, &file, &status, is_its_digest)?;
    Ok(Some((file, mapping, header)))
}

fn open_private(path: &Path) -> Result<(File, Metadata), OpenError> {
    let failed = SharingError::cannot_be(path, "opened");
    let file = match locks::open_existing(path) {
        Ok(file) => file,
        Err(it) if it.kind() == ErrorKind::NotFound => {
            return Err(OpenError::Transient(failed(it)));
        }
        Err(cause) => {
            // The file's owner or mode explains the failure better, if either is wrong.
            if let Ok(status) = fs::symlink_metadata(path) {
                folder::check_private(path, &status, 0o600)?;
            }
            return Err(failed(cause).into());
        }
    };
    let status = file.metadata().map_err(SharingError::cannot_be(path, "read"))?;
    folder::check_private(path, &status, 0o600)?;
    Ok((file, status))
}
