//! System calls on a connection's socket.

use std::io::{self, Read, Write};
use std::mem::ManuallyDrop;
use std::os::fd::{BorrowedFd, FromRawFd, OwnedFd, RawFd};

use rustix::io::DupFlags;
use rustix::net::{self, AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType};

/// A socket whose calls never block, whatever its own mode is.
pub(crate) struct Socket<'a>(pub BorrowedFd<'a>);

impl Read for Socket<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        Ok(net::recv(self.0, into, RecvFlags::DONTWAIT)?.0)
    }
}

impl Write for Socket<'_> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        Ok(net::send(self.0, data, SendFlags::DONTWAIT | SendFlags::NOSIGNAL)?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Puts an unconnected socket under a driver's descriptor, so that nothing it writes goes anywhere.
///
/// # Safety
/// `descriptor` must be open, and its owner must do without its connection.
pub(crate) unsafe fn disconnect(descriptor: RawFd) -> io::Result<()> {
    let dead =
        net::socket_with(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::CLOEXEC, None);
    // SAFETY: passed on from the caller, and the descriptor is not closed.
    let mut target = ManuallyDrop::new(unsafe { OwnedFd::from_raw_fd(descriptor) });
    Ok(rustix::io::dup3(dead?, &mut target, DupFlags::CLOEXEC)?)
}

/// Takes a connection from a driver, whose descriptor stays open and leads nowhere.
///
/// # Safety
/// As for [`disconnect`].
pub(crate) unsafe fn take(descriptor: RawFd) -> io::Result<OwnedFd> {
    // SAFETY: passed on from the caller.
    unsafe {
        let socket = BorrowedFd::borrow_raw(descriptor).try_clone_to_owned()?;
        disconnect(descriptor).map(|()| socket)
    }
}

/// Whether the kernel protects the socket's records, as OpenSSL can be configured to have it do.
pub(crate) fn has_kernel_tls(descriptor: RawFd) -> bool {
    let (mut name, mut length) = ([0u8; 16], 16);
    // SAFETY: the buffer has the stated length.
    let status = unsafe {
        let buffer = name.as_mut_ptr().cast();
        libc::getsockopt(descriptor, libc::IPPROTO_TCP, libc::TCP_ULP, buffer, &raw mut length)
    };
    status == 0 && name.starts_with(b"tls")
}

/// What `send` and `recv` return for `outcome`, with `errno` set.
pub(crate) fn c_result(outcome: io::Result<usize>) -> isize {
    outcome.map(|count| count as isize).unwrap_or_else(|error| {
        let would_block = error.kind() == io::ErrorKind::WouldBlock;
        // libpq drops a connection only for certain errors, and any of ours ends the wire.
        let code = match error.raw_os_error() {
            _ if would_block => libc::EAGAIN,
            Some(libc::ETIMEDOUT) => libc::ETIMEDOUT,
            _ => libc::ECONNRESET,
        };
        errno::set_errno(errno::Errno(code));
        -1
    })
}
