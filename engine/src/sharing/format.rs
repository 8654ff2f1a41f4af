//! The bytes of a host pool's file: writing them, and checking them.
//!
//! | Bytes    | Hold                                                              |
//! |----------|-------------------------------------------------------------------|
//! | 0..8     | [`MAGIC`]                                                         |
//! | 8..12    | [`VERSION`]. Numbers are in the host's byte order                 |
//! | 12..16   | the name's length                                                 |
//! | 16..24   | a random nonce                                                    |
//! | 24..56   | the name's SHA-256, whose first half is the file's name           |
//! | 56..312  | the start of the name                                             |
//! | 512..    | the [`Sheet`]                                                     |

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::mem::offset_of;
use std::os::unix::fs::{FileExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use super::SharingError;
use super::file::{DRAFT, failed};
use super::sheet::Sheet;
use crate::sys::{self, Mapping};

const MAGIC: &[u8; 8] = b"LANEPOOL";
pub(super) const VERSION: u32 = 1;
const HEAD: usize = 512;
const SHOWN_NAME: usize = 256;
const SIZE: usize = HEAD + size_of::<Sheet>();

/// As much of a name as the file keeps.
pub(super) fn shown(name: &[u8]) -> &[u8] {
    &name[..name.len().min(SHOWN_NAME)]
}

/// Writes a draft and links it into place, so that nobody ever opens half a file.
pub(super) fn create(path: &Path, name: &[u8], digest: [u8; 32]) -> io::Result<()> {
    // The keys are random, but a fork child has its parent's.
    let nonce = RandomState::new().hash_one((std::process::id(), sys::now()));
    let draft = path.with_file_name(format!("{nonce:016x}{DRAFT}"));
    let file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&draft)?;
    let length = u32::try_from(name.len()).unwrap_or(u32::MAX);
    let numbers = [VERSION, length].map(u32::to_ne_bytes);
    let head = [MAGIC, numbers.as_flattened(), &nonce.to_ne_bytes(), &digest, shown(name)].concat();
    // Every page is written: a hole in a full file system would be a SIGBUS later.
    let mut contents = vec![0; SIZE];
    contents[..head.len()].copy_from_slice(&head);
    contents[HEAD + offset_of!(Sheet, next_serial)..][..8].copy_from_slice(&1u64.to_ne_bytes());
    let written = file.write_all_at(&contents, 0);
    let result = written
        .and_then(|()| file.set_permissions(Permissions::from_mode(0o600)))
        .and_then(|()| fs::hard_link(&draft, path));
    let _ = fs::remove_file(&draft);
    result
        .or_else(|cause| if cause.kind() == ErrorKind::AlreadyExists { Ok(()) } else { Err(cause) })
}

pub(super) struct Head {
    pub version: u32,
    pub nonce: u64,
    pub digest: [u8; 32],
    pub name: Box<[u8]>,
}

pub(super) fn read_head(file: &File) -> Option<Head> {
    let mut bytes = [0; 56 + SHOWN_NAME];
    let read = file.read_at(&mut bytes, 0).ok()?;
    let length = u32::from_ne_bytes(std::array::from_fn(|at| bytes[12 + at])) as usize;
    (read >= 56 && bytes.starts_with(MAGIC)).then(|| Head {
        name: bytes[56..][..length.min(SHOWN_NAME)].into(),
        version: u32::from_ne_bytes(std::array::from_fn(|at| bytes[8 + at])),
        nonce: u64::from_ne_bytes(std::array::from_fn(|at| bytes[16 + at])),
        digest: std::array::from_fn(|at| bytes[24 + at]),
    })
}

/// Maps a file that is sound.
pub(super) fn map(
    path: &Path,
    file: &File,
    status: &Metadata,
    is_its_digest: impl Fn([u8; 32]) -> bool,
) -> Result<(Mapping, Head), SharingError> {
    let cause = match read_head(file) {
        None => "is not a Lanepool file, or its start is damaged".into(),
        Some(Head { version, .. }) if version != VERSION => {
            format!("has layout version {version}, and this library has version {VERSION}")
        }
        Some(_) if status.len() != SIZE as u64 => {
            format!("is damaged: it has {} bytes, and should have {SIZE}", status.len())
        }
        Some(head) if !is_its_digest(head.digest) => {
            "is the file of a pool with another name".into()
        }
        Some(head) => {
            let mapping = Mapping::new(Some(file), SIZE).map_err(failed(path, "mapped"))?;
            // SAFETY: as in `Ledger::sheet`.
            match unsafe { &*mapping.tail::<Sheet>() }.damage() {
                Some(part) => format!("is damaged, in its {part}"),
                None => return Ok((mapping, head)),
            }
        }
    };
    Err(SharingError::at(path, cause + "; delete it once no process uses it"))
}
