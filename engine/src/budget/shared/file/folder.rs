//! The folder of host scope: choosing it, checking it, and the names of its files.

use std::fs::{self, DirBuilder, Metadata, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::process::geteuid;

use crate::types::SharingError;

/// The extensions of a budget's file, of one that is being written, and of a process's socket.
pub(crate) const POOL: &str = ".pool";
pub(super) const DRAFT: &str = ".draft";
pub(super) const SOCKET: &str = ".bell";
/// That of the records of a budget's leases.
pub(super) const LEASES: &str = ".leases";

pub(crate) fn path_of(folder: &Path, digest: [u8; 32]) -> PathBuf {
    let stem = u128::from_be_bytes(std::array::from_fn(|at| digest[at]));
    folder.join(format!("{stem:032x}{POOL}"))
}

pub(super) fn socket_prefix(nonce: u64) -> String {
    format!("{nonce:016x}-")
}

/// The folder that a pool asks for, or `None` for the default.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct FolderChoice(Option<PathBuf>);

impl FolderChoice {
    pub fn new(configured: Option<&Path>) -> Self {
        let from_environment = || std::env::var_os("LANEPOOL_DIR").filter(|it| !it.is_empty());
        Self(configured.map(Path::to_path_buf).or_else(|| from_environment().map(PathBuf::from)))
    }

    /// `/dev/shm` is memory, every user may write there, and systemd's `PrivateTmp` leaves it
    /// shared.
    pub fn path(&self) -> PathBuf {
        self.0.clone().unwrap_or_else(|| format!("/dev/shm/lanepool-{}", geteuid().as_raw()).into())
    }
}

/// Makes the folder if need be, checks that it is this user's alone, and gives its real path.
pub(super) fn prepare(folder: &Path) -> Result<PathBuf, SharingError> {
    resolve(folder, true)
}

/// As [`prepare`], but `None` if the folder is not there.
pub(crate) fn find_folder(folder: &Path) -> Result<Option<PathBuf>, SharingError> {
    let is_missing = fs::symlink_metadata(folder).is_err_and(|it| it.kind() == ErrorKind::NotFound);
    (!is_missing || !folder.is_absolute()).then(|| resolve(folder, false)).transpose()
}

fn resolve(folder: &Path, make: bool) -> Result<PathBuf, SharingError> {
    // This drops a slash at the end, with which the kernel would follow a link.
    let folder: &Path = &folder.components().collect::<PathBuf>();
    if !folder.is_absolute() {
        return Err(SharingError::at(folder, "is not an absolute path"));
    }
    match make.then(|| DirBuilder::new().mode(0o700).create(folder)) {
        Some(Ok(())) => fs::set_permissions(folder, Permissions::from_mode(0o700)),
        Some(Err(cause)) if cause.kind() != ErrorKind::AlreadyExists => Err(cause),
        _ => Ok(()),
    }
    .map_err(SharingError::cannot_be(folder, "made"))?;
    let unreadable = SharingError::cannot_be(folder, "read");
    check_private(folder, &fs::symlink_metadata(folder).map_err(&unreadable)?, 0o700)?;
    folder.canonicalize().map_err(unreadable)
}

/// Checks for a folder of mode 0700, or a file of mode 0600.
pub(super) fn check_private(path: &Path, status: &Metadata, mode: u32) -> Result<(), SharingError> {
    let (kind, is_kind) = match mode {
        0o700 => ("folder", status.is_dir()),
        _ => ("regular file", status.is_file()),
    };
    let (owner, user, found) = (status.uid(), geteuid().as_raw(), status.mode() & 0o777);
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

/// Lanepool's own files with one extension. The folder may hold other files too.
pub(crate) fn list(
    folder: &Path,
    extension: &str,
) -> Result<Vec<(PathBuf, Metadata)>, SharingError> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let entries = entries.map_err(SharingError::cannot_be(folder, "read"))?;
    let ours = entries.into_iter().filter_map(|entry| {
        let name = entry.file_name();
        let stem = name.to_str()?.strip_suffix(extension)?;
        let is_ours =
            stem.len() >= 16 && stem.bytes().all(|it| it.is_ascii_hexdigit() || it == b'-');
        is_ours.then_some((entry.path(), entry.metadata().ok()?))
    });
    Ok(ours.collect())
}
