//! Keeping the folder small. Whatever a clean-up cannot remove waits for the next one.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use super::folder::{self, DRAFT, POOL, SOCKET};
use super::header::{self, VERSION};
use super::leases;
use super::locks::{self, IN_USE};
use crate::sys::{self, Lock};

/// Files that no process has open are kept for their counters, but only this many.
const MAX_UNUSED: usize = 32;

/// A draft that is this old was left by a process that died.
const DRAFT_AGE: Duration = Duration::from_secs(60);

/// A folder's own size grows with its entries. On tmpfs this is some 200 of them.
const SMALL_FOLDER: u64 = 4096;

/// Runs before the file of the name with this digest is made.
///
/// A clean-up opens every file. So where the folder is `n` times [`SMALL_FOLDER`], only one new name
/// in `n` has one, and a new file's mean cost does not grow with the folder.
pub(super) fn before_new_file(folder: &Path, digest: [u8; 32]) {
    let size = fs::metadata(folder).map_or(0, |status| status.len());
    let lot = u64::from_le_bytes(std::array::from_fn(|at| digest[24 + at]));
    if lot % size.div_ceil(SMALL_FOLDER).max(1) == 0 {
        remove_unused(folder, MAX_UNUSED);
    }
}

/// For a full file system: removes every file that no process has open.
pub(super) fn make_room(folder: &Path) {
    remove_unused(folder, 0);
}

fn remove_unused(folder: &Path, keep: usize) {
    let list = |extension| folder::list(folder, extension).unwrap_or_default();
    let (mut pools, mut unused, mut kept) = (list(POOL), 0, BTreeSet::new());
    pools.sort_by_key(|(_, status)| Reverse((status.mtime(), status.mtime_nsec())));
    for (path, _) in pools {
        let Ok(file) = locks::open_existing(&path) else { continue };
        let Some(header) = header::read(&file) else { continue };
        let is_unused = header.version == VERSION && !locks::is_in_use(&file);
        unused += usize::from(is_unused);
        let is_removed = is_unused
            && unused > keep
            && sys::lock(&file, IN_USE, Lock::Exclusive).unwrap_or(false)
            && locks::inode_at(&path) == file.metadata().ok().as_ref().map(locks::inode)
            && fs::remove_file(&path).is_ok();
        kept.extend((!is_removed).then(|| folder::socket_prefix(header.nonce)));
    }
    leases::remove_orphans(folder);
    for (path, _) in list(SOCKET) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let prefix = name.split_inclusive('-').next().unwrap_or_default();
        // The socket's file may be newer than the listing above, so check that nobody listens.
        if !kept.contains(prefix) && sys::has_no_listener(&path) {
            let _ = fs::remove_file(&path);
        }
    }
    for (path, status) in list(DRAFT) {
        if status.modified().is_ok_and(|at| at.elapsed().is_ok_and(|age| age > DRAFT_AGE)) {
            let _ = fs::remove_file(path);
        }
    }
}
