//! How one process reaches another: a datagram, to a socket in their private folder. An empty one
//! only wakes it.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixDatagram;
use std::path::{Path, PathBuf};

use super::post;

/// A socket's path fits in 107 bytes, and a bell's own name takes up to 27 of them.
const LONGEST_FOLDER: usize = 80;

/// A folder, by a path that is short enough for a socket in it.
struct Near {
    path: PathBuf,
    _open: Option<File>,
}

impl Near {
    fn new(folder: &Path) -> io::Result<Self> {
        if folder.as_os_str().len() <= LONGEST_FOLDER {
            return Ok(Self { path: folder.into(), _open: None });
        }
        let open = File::open(folder)?;
        Ok(Self { path: format!("/proc/self/fd/{}", open.as_raw_fd()).into(), _open: Some(open) })
    }
}

/// The bells of one pool are named `prefix`, a seat's number, `suffix`.
pub(crate) struct Doorbell {
    socket: UnixDatagram,
    folder: Near,
    prefix: String,
    suffix: &'static str,
    seat: u32,
}

impl Doorbell {
    /// Replaces whatever the seat's last process left.
    pub fn bind(
        folder: &Path,
        prefix: String,
        seat: u32,
        suffix: &'static str,
    ) -> io::Result<Self> {
        let folder = Near::new(folder)?;
        let path = folder.path.join(format!("{prefix}{seat}{suffix}"));
        let _ = fs::remove_file(&path);
        let socket = UnixDatagram::bind(path)?;
        socket.set_nonblocking(true)?;
        Ok(Self { socket, folder, prefix, suffix, seat })
    }

    /// It allocates nothing.
    fn with_path<R>(&self, seat: u32, body: impl FnOnce(&Path) -> io::Result<R>) -> io::Result<R> {
        let mut path = io::Cursor::new([0; 108]);
        path.write_all(self.folder.path.as_os_str().as_bytes())?;
        write!(path, "/{}{seat}{}", self.prefix, self.suffix)?;
        body(std::ffi::OsStr::from_bytes(&path.get_ref()[..path.position() as usize]).as_ref())
    }

    /// False if the datagram did not arrive.
    pub fn ring(&self, seat: u32) -> bool {
        self.with_path(seat, |path| self.socket.send_to(&[], path)).is_ok()
    }

    /// False if it did not arrive.
    pub fn send(&self, seat: u32, bytes: &[u8], descriptor: BorrowedFd) -> bool {
        self.with_path(seat, |path| post::send(&self.socket, path, bytes, descriptor)).is_ok()
    }

    pub fn receive(&self, into: &mut [u8]) -> Option<(usize, Option<OwnedFd>)> {
        post::receive(&self.socket, into)
    }

    pub fn descriptor(&self) -> RawFd {
        self.socket.as_raw_fd()
    }
}

impl Drop for Doorbell {
    fn drop(&mut self) {
        let _ = self.with_path(self.seat, |path| fs::remove_file(path));
    }
}

/// Whether nobody listens at a bell.
pub(crate) fn is_deserted(bell: &Path) -> bool {
    let (Some(folder), Some(name)) = (bell.parent(), bell.file_name()) else { return false };
    let connect = || UnixDatagram::unbound()?.connect(Near::new(folder)?.path.join(name));
    connect().is_err_and(|cause| cause.kind() == ErrorKind::ConnectionRefused)
}
