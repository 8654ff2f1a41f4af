//! The file beside a budget's that holds a [`LeaseRecord`] for each permit, by permit index.
//!
//! It exists only once a member has tracked a lease, and grows with the permits that are used. No
//! rule of the pool depends on it: where it cannot be made or read, less is shown.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::ptr;
// loom does not model these.
use std::sync::atomic::{AtomicPtr, AtomicU64};

use super::folder::{self, LEASES, POOL};
use crate::budget::shared::layout::ROOM;
use crate::metrics::{LeaseRecord, RecordCopy};
use crate::sys::{self, Mapping, Nanos, Relaxed, SeqCst};

const RECORD: usize = size_of::<LeaseRecord>();

/// The records in the smallest file, which is one page. It doubles from there.
const FEWEST: usize = 8;
const SIZES: usize = ROOM.div_ceil(FEWEST).ilog2() as usize + 1;

/// After a failure to map the file, leases make no system call for this long.
const RETRY_AFTER: Nanos = 5_000_000_000;

/// A process's mappings of the file. It keeps no descriptor.
pub(crate) struct LeaseFile {
    /// By size: the start of the file. Each size has its own mapping, since the file may have been
    /// replaced after an earlier one was made. A mapping lasts as long as `self`.
    mappings: [AtomicPtr<Mapping>; SIZES],
    /// Relaxed: it only spaces the attempts.
    next_attempt: AtomicU64,
    pub path: PathBuf,
}

pub(super) fn lease_path(pool_file: &Path) -> PathBuf {
    pool_file.with_extension(&LEASES[1..])
}

fn size_for(permit: usize) -> usize {
    (permit / FEWEST).checked_ilog2().map_or(0, |log| log as usize + 1)
}

/// Opens a file without following a link, and without blocking on a pipe.
fn open(path: &Path, to_write: bool) -> Option<File> {
    let mut options = File::options();
    options.read(true).append(to_write).create(to_write).mode(0o600);
    let file = options.custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path).ok()?;
    file.metadata().is_ok_and(|status| status.is_file()).then_some(file)
}

impl LeaseFile {
    pub fn beside(pool_file: &Path) -> Self {
        let (mappings, next_attempt) = Default::default();
        Self { mappings, next_attempt, path: lease_path(pool_file) }
    }

    /// A permit's record, if this process has mapped it.
    pub fn find(&self, permit: usize) -> Option<&LeaseRecord> {
        // SAFETY: a mapping that was published is freed only with `self`. It covers the records of
        // its size, which are atomic integers and so valid with any contents.
        unsafe {
            let mapping = self.mappings.get(size_for(permit))?.load(SeqCst).as_ref()?;
            let from_end = (FEWEST << size_for(permit)) - 1 - permit;
            Some(&*mapping.tail::<LeaseRecord>().sub(from_end))
        }
    }

    /// Maps a permit's record, and makes or grows the file for that if need be.
    #[cold]
    pub fn map(&self, permit: usize) -> Option<&LeaseRecord> {
        let (entry, now) = (self.mappings.get(size_for(permit))?, sys::now());
        if now < self.next_attempt.load(Relaxed) {
            return None;
        }
        let Some(mapping) = self.map_start((FEWEST << size_for(permit)) * RECORD) else {
            self.next_attempt.store(now + RETRY_AFTER, Relaxed);
            return None;
        };
        let mapping = Box::into_raw(Box::new(mapping));
        if entry.compare_exchange(ptr::null_mut(), mapping, SeqCst, SeqCst).is_err() {
            // SAFETY: another thread won, so this box was never shared.
            drop(unsafe { Box::from_raw(mapping) });
        }
        self.find(permit)
    }

    fn map_start(&self, bytes: usize) -> Option<Mapping> {
        let mut file = open(&self.path, true)?;
        // The umask may have taken the owner's rights away.
        file.set_permissions(fs::Permissions::from_mode(0o600)).ok()?;
        // A write to a hole would give SIGBUS if the file system were full.
        sys::allocate(&file, 0..bytes).ok()?;
        // Some file systems cannot allocate. An append overwrites no record of another process.
        let missing = bytes.saturating_sub(file.metadata().ok()?.len() as usize);
        file.write_all(&vec![0; missing]).ok()?;
        Mapping::new(Some(&file), bytes).ok()
    }
}

impl Drop for LeaseFile {
    fn drop(&mut self) {
        for mapping in self.mappings.iter_mut().map(|it| *it.get_mut()).filter(|it| !it.is_null()) {
            // SAFETY: it came from `Box::into_raw`, and nothing borrows it any more.
            drop(unsafe { Box::from_raw(mapping) });
        }
    }
}

/// The file, open for a reader. That does not map it, so a file of any size is harmless.
pub(crate) struct LeaseReader(pub(super) File);

impl LeaseReader {
    pub fn open(path: &Path) -> Option<Self> {
        open(path, false).map(Self)
    }

    pub fn copy(&self, permit: usize) -> Option<RecordCopy> {
        let mut bytes = [0; RECORD];
        self.0.read_exact_at(&mut bytes, (permit * RECORD) as u64).ok()?;
        Some(std::array::from_fn(|at| u64::from_ne_bytes(bytes.as_chunks().0[at])))
    }
}

/// Removes the files whose budgets have gone.
pub(super) fn remove_orphans(folder: &Path) {
    for (path, _) in folder::list(folder, LEASES).unwrap_or_default() {
        let pool_file = fs::symlink_metadata(path.with_extension(&POOL[1..]));
        if pool_file.is_err_and(|cause| cause.kind() == ErrorKind::NotFound) {
            let _ = fs::remove_file(path);
        }
    }
}
