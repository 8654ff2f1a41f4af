//! Keeping the folder small.

use std::cmp::Reverse;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use super::folder::{self, DRAFT, POOL, SOCKET};
use super::header::{self, VERSION};
use super::locks::{self, IN_USE};
use crate::sys::{self, Lock};

/// Files that no process has open are kept for their counters, but only this many.
const MAX_UNUSED: usize = 32;

/// A draft that is this old was left by a process that died.
const DRAFT_AGE: Duration = Duration::from_secs(60);

/// Runs before each new file is made. Whatever it cannot remove waits for the next time.
pub(super) fn remove_unused(folder: &Path) {
    let list = |extension| folder::list(folder, extension).unwrap_or_default();
    let (mut pools, mut unused, mut kept) = (list(POOL), 0, Vec::new());
    pools.sort_by_key(|(_, status)| Reverse((status.mtime(), status.mtime_nsec())));
    for (path, _) in pools {
        let Ok(file) = locks::open_existing(&path) else { continue };
        let Some(header) = header::read(&file) else { continue };
        let is_unused = header.version == VERSION && !locks::is_in_use(&file);
        unused += usize::from(is_unused);
        let is_removed = is_unused
            && unused > MAX_UNUSED
            && sys::lock(&file, IN_USE, Lock::Exclusive).unwrap_or(false)
            && locks::inode_at(&path) == file.metadata().ok().as_ref().map(locks::inode)
            && fs::remove_file(&path).is_ok();
        kept.extend((!is_removed).then(|| folder::socket_prefix(header.nonce)));
    }
    for (path, _) in list(SOCKET) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // The socket's file may be newer than the listing above, so check that nobody listens.
        if !kept.iter().any(|prefix| name.starts_with(prefix)) && sys::has_no_listener(&path) {
            let _ = fs::remove_file(&path);
        }
    }
    for (path, status) in list(DRAFT) {
        if status.modified().is_ok_and(|at| at.elapsed().is_ok_and(|age| age > DRAFT_AGE)) {
            let _ = fs::remove_file(path);
        }
    }
}
