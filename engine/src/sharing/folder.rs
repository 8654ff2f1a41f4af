//! The folder of host scope: choosing it, checking it, and keeping it small.

use std::cmp::Reverse;
use std::fs::{self, DirBuilder, Metadata, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::SharingError;
use super::file::{self, BELL, DRAFT, POOL};
use crate::sys;

/// Files that no process has open are kept for their counters, but only the newest.
const UNUSED_FILES: usize = 32;

/// A draft that is this old was left by a process that died.
const DRAFT_AGE: Duration = Duration::from_secs(60);

/// The folder that a pool asks for, or `None` for the default.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Choice(Option<PathBuf>);

impl Choice {
    pub fn new(configured: Option<&Path>) -> Self {
        let from_environment = || std::env::var_os("LANEPOOL_DIR").filter(|it| !it.is_empty());
        Self(configured.map(Path::to_path_buf).or_else(|| from_environment().map(PathBuf::from)))
    }

    /// `/dev/shm` is memory, every user may write there, and systemd's `PrivateTmp` leaves it shared.
    pub fn path(&self) -> PathBuf {
        self.0.clone().unwrap_or_else(|| format!("/dev/shm/lanepool-{}", sys::user()).into())
    }
}

/// Makes the folder if need be, checks that it is this user's alone, and gives its real path.
pub(super) fn prepare(folder: &Path) -> Result<PathBuf, SharingError> {
    enter(folder, true)
}

/// As [`prepare`], but `None` if it is not there.
pub(super) fn find(folder: &Path) -> Result<Option<PathBuf>, SharingError> {
    let is_missing = fs::symlink_metadata(folder).is_err_and(|it| it.kind() == ErrorKind::NotFound);
    (!is_missing || !folder.is_absolute()).then(|| enter(folder, false)).transpose()
}

fn enter(folder: &Path, make: bool) -> Result<PathBuf, SharingError> {
    // Without a slash at the end, which would follow a link.
    let folder: &Path = &folder.components().collect::<PathBuf>();
    let fail = |what, cause| SharingError::at(folder, format_args!("cannot be {what}: {cause}"));
    if !folder.is_absolute() {
        return Err(SharingError::at(folder, "is not an absolute path"));
    }
    match make.then(|| DirBuilder::new().mode(0o700).create(folder)) {
        Some(Ok(())) => fs::set_permissions(folder, Permissions::from_mode(0o700)),
        Some(Err(cause)) if cause.kind() != ErrorKind::AlreadyExists => Err(cause),
        _ => Ok(()),
    }
    .map_err(|cause| fail("made", cause))?;
    let status = fs::symlink_metadata(folder).map_err(|cause| fail("read", cause))?;
    check_private(folder, &status, 0o700)?;
    folder.canonicalize().map_err(|cause| fail("read", cause))
}

/// Checks for a folder of mode 0700, or a file of 0600.
pub(super) fn check_private(path: &Path, status: &Metadata, mode: u32) -> Result<(), SharingError> {
    let (kind, is_kind) = if mode == 0o700 {
        ("folder", status.is_dir())
    } else {
        ("regular file", status.is_file())
    };
    let (owner, user, found) = (status.uid(), sys::user(), status.mode() & 0o777);
    let cause = if status.is_symlink() {
        "is a symbolic link".into()
    } else if !is_kind {
        format!("is not a {kind}")
    } else if owner != user {
        format!("belongs to user {owner}, and this process is user {user}")
    } else if found & mode != mode {
        format!("is not readable and writable: its mode is {found:04o}, and must be {mode:04o}")
    } else if found != mode {
        format!("is not private: its mode is {found:04o}, and must be {mode:04o}")
    } else {
        return Ok(());
    };
    Err(SharingError::at(path, cause))
}

/// Our own files with one extension. The folder may hold others too.
pub(super) fn list(
    folder: &Path,
    extension: &str,
) -> Result<Vec<(PathBuf, Metadata)>, SharingError> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let entries = entries
        .map_err(|cause| SharingError::at(folder, format_args!("cannot be read: {cause}")))?;
    let ours = entries.into_iter().filter_map(|entry| {
        let name = entry.file_name();
        let stem = name.to_str()?.strip_suffix(extension)?;
        let is_ours =
            stem.len() >= 16 && stem.bytes().all(|it| it.is_ascii_hexdigit() || it == b'-');
        is_ours.then_some((entry.path(), entry.metadata().ok()?))
    });
    Ok(ours.collect())
}

/// Runs before each new file. Whatever it cannot remove waits for the next time.
pub(super) fn tidy(folder: &Path) {
    let list = |extension| list(folder, extension).unwrap_or_default();
    let mut pools = list(POOL);
    pools.sort_by_key(|(_, status)| Reverse((status.mtime(), status.mtime_nsec())));
    let (mut unused, mut kept) = (0, Vec::new());
    for (path, _) in pools {
        let spare = || {
            unused += 1;
            unused <= UNUSED_FILES
        };
        kept.extend(file::remove_if_unused(&path, spare).map(file::bell_prefix));
    }
    for (path, _) in list(BELL) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // Its file may be newer than the listing, so somebody may be listening.
        if !kept.iter().any(|prefix| name.starts_with(prefix)) && sys::is_deserted(&path) {
            let _ = fs::remove_file(&path);
        }
    }
    for (path, status) in list(DRAFT) {
        if status.modified().is_ok_and(|at| at.elapsed().is_ok_and(|age| age > DRAFT_AGE)) {
            let _ = fs::remove_file(path);
        }
    }
}
