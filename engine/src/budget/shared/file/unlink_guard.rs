//! Keeps a deleted file from becoming a second budget.
//!
//! While a process has pools in a file, it holds a read lock on something that cannot be deleted:
//! the root of the folder's mount. The locked byte says which path and which file the process uses.
//! So a new process sees that the path's last file is still in use, although that file is gone. A
//! container may have the folder itself as its mount, so the folder gets such a lock too.
//!
//! A process holds all its locks on one folder through one descriptor.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use sha2::{Digest, Sha256};

use super::locks::inode;
use crate::sys::{self, Lock};

/// The number of bytes for one path. Each file picks one of them by its fingerprint.
const SPAN: u64 = 1 << 24;

/// The [`SPAN`] bytes of a folder that stand for one path below it.
#[derive(Clone, Copy)]
struct Span(u64);

impl Span {
    fn byte(self, fingerprint: u64) -> Range<u64> {
        let at = self.0 + 1 + fingerprint % (SPAN - 2);
        at..at + 1
    }
}

/// The folders that a path's guard locks, opened anew. So they show this process's own locks too.
pub(super) struct GuardProbe(Vec<(File, Span)>);

impl GuardProbe {
    /// `path` is the real path of a file in `folder`, which need not exist.
    pub fn new(folder: &Path, path: &Path) -> io::Result<Self> {
        let open = |folder: &Path| {
            let below = path.strip_prefix(folder).unwrap_or(path);
            let digest = Sha256::digest(below.as_os_str().as_bytes());
            let hash = u64::from_le_bytes(std::array::from_fn(|at| digest[at]));
            File::open(folder).map(|file| (file, Span(hash >> 2 & !(SPAN - 1))))
        };
        let own = open(folder)?;
        let below_root = folder.ancestors().take_while(|folder| !sys::is_mount_root(folder));
        let parents: Vec<_> = below_root.filter_map(Path::parent).collect();
        // The mount's root may be closed to this user, so take the highest ancestor that opens.
        let is_closed = |cause: &io::Error| !sys::is_out_of_descriptors(cause);
        let top = parents.into_iter().rev().map(open).find(|it| !it.as_ref().is_err_and(is_closed));
        Ok(Self([own].into_iter().chain(top.transpose()?).collect()))
    }

    /// Whether some process uses a file for this path, other than the one with `fingerprint`.
    pub fn has_other_file(&self, fingerprint: Option<u64>) -> io::Result<bool> {
        self.0.iter().try_fold(false, |found, (folder, span)| {
            let (start, end) = (span.0, span.0 + SPAN);
            let own = fingerprint.map_or(end..end, |it| span.byte(it));
            Ok(found
                || sys::is_locked(folder, start..own.start)?
                || own.end < end && sys::is_locked(folder, own.end..end)?)
        })
    }
}

/// A folder on which this process holds locks.
struct GuardedFolder {
    file: File,
    /// How many guards hold each byte: two spellings of a folder give one file two guards. The
    /// budget cache's lock is held for every use, so a fork child never inherits this one locked.
    holders: Mutex<BTreeMap<u64, usize>>,
}

impl GuardedFolder {
    fn holders(&self) -> MutexGuard<'_, BTreeMap<u64, usize>> {
        self.holders.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn hold(&self, byte: Range<u64>) -> io::Result<()> {
        sys::lock(&self.file, byte.clone(), Lock::Shared)?;
        *self.holders().entry(byte.start).or_default() += 1;
        Ok(())
    }

    fn let_go(&self, byte: Range<u64>) {
        let mut holders = self.holders();
        if let Some(count @ 2..) = holders.remove(&byte.start) {
            holders.insert(byte.start, count - 1);
        } else {
            let _ = sys::lock(&self.file, byte, Lock::None);
        }
    }
}

/// The folders that this process has open for its guards, by device and inode.
pub(crate) struct GuardedFolders(BTreeMap<(u64, u64), Weak<GuardedFolder>>);

impl GuardedFolders {
    pub const fn new() -> Self {
        Self(BTreeMap::new())
    }

    /// The guard of the file with `fingerprint`. It is not yet [taken](UnlinkGuard::take).
    pub(super) fn guard(
        &mut self,
        probe: &GuardProbe,
        fingerprint: u64,
    ) -> io::Result<UnlinkGuard> {
        let lock = |(folder, span): &(File, Span)| Ok((self.open(folder)?, span.byte(fingerprint)));
        Ok(UnlinkGuard { locks: probe.0.iter().map(lock).collect::<io::Result<_>>()?, held: 0 })
    }

    fn open(&mut self, folder: &File) -> io::Result<Arc<GuardedFolder>> {
        let inode = inode(&folder.metadata()?);
        if let Some(open) = self.0.get(&inode).and_then(Weak::upgrade) {
            return Ok(open);
        }
        let file = sys::reopen_folder(folder)?;
        let open = Arc::new(GuardedFolder { file, holders: Mutex::default() });
        self.0.retain(|_, folder| folder.strong_count() > 0);
        self.0.insert(inode, Arc::downgrade(&open));
        Ok(open)
    }

    /// Closes the descriptors that a fork child has inherited.
    ///
    /// # Safety
    /// Nothing may use or drop a guard from before the call.
    pub unsafe fn close_inherited(&mut self) {
        for folder in std::mem::take(&mut self.0).values().filter_map(Weak::upgrade) {
            // SAFETY: passed on from the caller.
            unsafe { rustix::io::close(folder.file.as_raw_fd()) };
        }
    }
}

pub(crate) struct UnlinkGuard {
    locks: Vec<(Arc<GuardedFolder>, Range<u64>)>,
    /// How many of the first `locks` are held.
    held: usize,
}

impl UnlinkGuard {
    /// The caller then checks that the file is in place. A new process finds the file gone and then
    /// tests the guard, so one of the two sees the other.
    #[inline]
    pub fn take(&mut self) -> io::Result<()> {
        while let Some((folder, byte)) = self.locks.get(self.held) {
            folder.hold(byte.clone())?;
            self.held += 1;
        }
        Ok(())
    }

    pub fn release(&mut self) {
        let held = &self.locks[..std::mem::take(&mut self.held)];
        held.iter().for_each(|(folder, byte)| folder.let_go(byte.clone()));
    }
}

impl Drop for UnlinkGuard {
    fn drop(&mut self) {
        self.release();
    }
}
