//! Datagrams that carry a descriptor.

use std::io;
use std::mem::zeroed;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixDatagram;
use std::path::Path;

/// A control message with one descriptor, as 64-bit Linux lays it out.
#[repr(C)]
struct Rights {
    header: libc::cmsghdr,
    descriptor: RawFd,
}

/// Without the padding, in which the kernel would otherwise install a second descriptor.
const RIGHTS_LENGTH: usize = size_of::<libc::cmsghdr>() + size_of::<RawFd>();

fn message(bytes: &mut libc::iovec, rights: &mut Rights) -> libc::msghdr {
    // SAFETY: all its fields are numbers or pointers.
    let mut message: libc::msghdr = unsafe { zeroed() };
    (message.msg_iov, message.msg_iovlen) = (bytes, 1);
    message.msg_control = std::ptr::from_mut(rights).cast();
    message.msg_controllen = RIGHTS_LENGTH as _;
    message
}

/// It never blocks. After a failure nothing has been sent.
pub(super) fn send(
    socket: &UnixDatagram,
    to: &Path,
    bytes: &[u8],
    descriptor: BorrowedFd,
) -> io::Result<()> {
    // SAFETY: all their fields are numbers.
    let (mut address, mut rights): (libc::sockaddr_un, Rights) = unsafe { zeroed() };
    address.sun_family = libc::AF_UNIX as _;
    let path = address.sun_path.iter_mut().zip(to.as_os_str().as_bytes());
    path.for_each(|(to, &byte)| *to = byte as _);
    rights.header.cmsg_len = RIGHTS_LENGTH as _;
    (rights.header.cmsg_level, rights.header.cmsg_type) = (libc::SOL_SOCKET, libc::SCM_RIGHTS);
    rights.descriptor = descriptor.as_raw_fd();
    let mut bytes =
        libc::iovec { iov_base: bytes.as_ptr().cast_mut().cast(), iov_len: bytes.len() };
    let mut message = message(&mut bytes, &mut rights);
    (message.msg_name, message.msg_namelen) =
        ((&raw mut address).cast(), size_of_val(&address) as _);
    let flags = libc::MSG_DONTWAIT | libc::MSG_NOSIGNAL;
    // SAFETY: all that the message points to outlives the call, which only reads it.
    match unsafe { libc::sendmsg(socket.as_raw_fd(), &raw const message, flags) } {
        0.. => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// The next datagram's length, and its descriptor unless the process had no room for it.
pub(super) fn receive(socket: &UnixDatagram, into: &mut [u8]) -> Option<(usize, Option<OwnedFd>)> {
    // SAFETY: all its fields are numbers.
    let mut rights: Rights = unsafe { zeroed() };
    let mut bytes = libc::iovec { iov_base: into.as_mut_ptr().cast(), iov_len: into.len() };
    let mut message = message(&mut bytes, &mut rights);
    let flags = libc::MSG_DONTWAIT | libc::MSG_CMSG_CLOEXEC;
    // SAFETY: all that the message points to is writable for the sizes that it states.
    let length = unsafe { libc::recvmsg(socket.as_raw_fd(), &raw mut message, flags) };
    let length = usize::try_from(length).ok()?;
    let has_one =
        (rights.header.cmsg_type, rights.header.cmsg_len) == (libc::SCM_RIGHTS, RIGHTS_LENGTH as _);
    // SAFETY: the kernel has just made it, so nobody else owns it.
    Some((length, has_one.then(|| unsafe { OwnedFd::from_raw_fd(rights.descriptor) })))
}
