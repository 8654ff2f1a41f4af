//! Keeps a deleted file from becoming a second budget.
//!
//! While a process has pools in a file, it holds a read lock on something that cannot be deleted:
//! the root of the folder's mount. The locked byte says which path and which file the process uses.
//! So a new process sees that the path's last file is still in use, although that file is gone. A
//! container may have the folder itself as its mount, so the folder gets such a lock too.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::sys::{self, Lock};

/// The number of bytes for one path. Each file picks one of them by its fingerprint.
const SPAN: u64 = 1 << 24;

/// An open folder, and the first of the bytes for one path below it.
struct LockRange(File, u64);

impl LockRange {
    fn new(folder: &Path, path: &Path) -> io::Result<Self> {
        let digest =
            Sha256::digest(path.strip_prefix(folder).unwrap_or(path).as_os_str().as_bytes());
        let hash = u64::from_le_bytes(std::array::from_fn(|at| digest[at]));
        Ok(Self(File::open(folder)?, hash >> 2 & !(SPAN - 1)))
    }

    fn byte(&self, fingerprint: u64) -> Range<u64> {
        let at = self.1 + 1 + fingerprint % (SPAN - 2);
        at..at + 1
    }

    fn has_other_file(&self, fingerprint: Option<u64>) -> io::Result<bool> {
        let (start, end) = (self.1, self.1 + SPAN);
        let Some(own) = fingerprint.map(|it| self.byte(it)) else {
            return sys::is_locked(&self.0, start..end);
        };
        Ok(sys::is_locked(&self.0, start..own.start)? || sys::is_locked(&self.0, own.end..end)?)
    }
}

pub(super) struct UnlinkGuard(Vec<LockRange>);

impl UnlinkGuard {
    /// `path` is the real path of a file in `folder`, which need not exist.
    pub fn new(folder: &Path, path: &Path) -> io::Result<Self> {
        let below_root = folder.ancestors().take_while(|folder| !sys::is_mount_root(folder));
        // The mount's root may be closed to this user, so take the highest ancestor that opens.
        let top = below_root.filter_map(|it| LockRange::new(it.parent()?, path).ok()).last();
        Ok(Self([LockRange::new(folder, path)?].into_iter().chain(top).collect()))
    }

    pub fn set(&self, fingerprint: u64, lock: Lock) -> io::Result<()> {
        self.0.iter().try_for_each(|it| sys::lock(&it.0, it.byte(fingerprint), lock).map(drop))
    }

    /// Whether some process uses a file for this path, other than the one with `fingerprint`.
    pub fn has_other_file(&self, fingerprint: Option<u64>) -> io::Result<bool> {
        self.0.iter().try_fold(false, |found, it| Ok(found || it.has_other_file(fingerprint)?))
    }

    pub fn descriptors(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.0.iter().map(|range| range.0.as_fd())
    }
}
