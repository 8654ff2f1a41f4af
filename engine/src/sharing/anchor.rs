//! Keeps a deleted file from becoming a second budget.
//!
//! While a process has pools in a file, it holds a read lock on something that cannot be deleted:
//! the root of the folder's mount. The locked byte says which path and which file it uses. So a
//! newcomer sees that the path's last file is still in use, although that is gone.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::sys::{self, Lock};

/// The bytes for one path. Each file picks one by its nonce.
const SPAN: u64 = 1 << 24;

pub(super) struct Anchor {
    root: File,
    start: u64,
}

impl Anchor {
    /// `path` is a real path to a file, which need not exist.
    pub fn new(path: &Path) -> io::Result<Self> {
        let mut top = Err(io::Error::from(io::ErrorKind::NotFound));
        for folder in path.ancestors().skip(1) {
            // Some may be closed to this user.
            if let Ok(root) = File::open(folder) {
                top = Ok((root, folder));
            }
            if sys::is_mount_root(folder) {
                break;
            }
        }
        let (root, folder) = top?;
        let below = path.strip_prefix(folder).unwrap_or(path);
        let digest = Sha256::digest(below.as_os_str().as_bytes());
        let hash = u64::from_le_bytes(std::array::from_fn(|at| digest[at]));
        Ok(Self { root, start: hash >> 2 & !(SPAN - 1) })
    }

    fn byte(&self, nonce: u64) -> Range<u64> {
        let at = self.start + 1 + nonce % (SPAN - 2);
        at..at + 1
    }

    pub fn set(&self, nonce: u64, lock: Lock) -> io::Result<()> {
        sys::lock(&self.root, self.byte(nonce), lock).map(|_| ())
    }

    /// Whether a process uses another file than that of `nonce` for this path.
    pub fn has_others(&self, nonce: Option<u64>) -> io::Result<bool> {
        let (start, end) = (self.start, self.start + SPAN);
        let Some(own) = nonce.map(|nonce| self.byte(nonce)) else {
            return sys::is_locked(&self.root, start..end);
        };
        Ok(sys::is_locked(&self.root, start..own.start)?
            || sys::is_locked(&self.root, own.end..end)?)
    }

    pub fn descriptor(&self) -> i32 {
        self.root.as_raw_fd()
    }
}
