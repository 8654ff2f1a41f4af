//! Keeps a deleted file from becoming a second budget.
//!
//! While a process has pools in a file, it holds a read lock on something that cannot be deleted:
//! the root of the folder's mount. The locked byte says which path and which file it uses. So a
//! newcomer sees that the path's last file is still in use, although that is gone. A container may
//! have the folder itself as its mount, so the folder gets such a lock too.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::sys::{self, Lock};

/// The bytes for one path. Each file picks one by its mark.
const SPAN: u64 = 1 << 24;

/// A folder, and where the bytes for the path below it start.
struct Post(File, u64);

pub(super) struct Anchor(Vec<Post>);

impl Post {
    fn new(folder: &Path, path: &Path) -> io::Result<Self> {
        let digest =
            Sha256::digest(path.strip_prefix(folder).unwrap_or(path).as_os_str().as_bytes());
        let hash = u64::from_le_bytes(std::array::from_fn(|at| digest[at]));
        Ok(Self(File::open(folder)?, hash >> 2 & !(SPAN - 1)))
    }

    fn byte(&self, mark: u64) -> Range<u64> {
        let at = self.1 + 1 + mark % (SPAN - 2);
        at..at + 1
    }

    fn has_others(&self, mark: Option<u64>) -> io::Result<bool> {
        let (start, end) = (self.1, self.1 + SPAN);
        let Some(own) = mark.map(|mark| self.byte(mark)) else {
            return sys::is_locked(&self.0, start..end);
        };
        Ok(sys::is_locked(&self.0, start..own.start)? || sys::is_locked(&self.0, own.end..end)?)
    }
}

impl Anchor {
    /// `path` is a real path to a file in `folder`, and need not exist.
    pub fn new(folder: &Path, path: &Path) -> io::Result<Self> {
        let below_roots = folder.ancestors().take_while(|folder| !sys::is_mount_root(folder));
        // Some may be closed to this user.
        let top = below_roots.filter_map(|below| Post::new(below.parent()?, path).ok()).last();
        Ok(Self([Post::new(folder, path)?].into_iter().chain(top).collect()))
    }

    pub fn set(&self, mark: u64, lock: Lock) -> io::Result<()> {
        self.0.iter().try_for_each(|post| sys::lock(&post.0, post.byte(mark), lock).map(|_| ()))
    }

    /// Whether a process uses another file than that of `mark` for this path.
    pub fn has_others(&self, mark: Option<u64>) -> io::Result<bool> {
        self.0.iter().try_fold(false, |found, post| Ok(found || post.has_others(mark)?))
    }

    pub fn descriptors(&self) -> impl Iterator<Item = RawFd> {
        self.0.iter().map(|post| post.0.as_raw_fd())
    }
}
