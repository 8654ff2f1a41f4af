//! Our own duplicate of a connection's socket, through which any thread can hang up.

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::ptr;

use super::{NEVER, Nanos, now};

pub(crate) struct Wire(pub OwnedFd);

impl Wire {
    /// `None` for anything but a connected stream socket, and when no descriptor is left.
    pub fn tap(descriptor: RawFd) -> Option<Self> {
        let option = |name| {
            let (mut value, mut size) = (0, size_of::<libc::c_int>() as libc::socklen_t);
            // SAFETY: both pointers are writable, for the size given.
            let status = unsafe {
                libc::getsockopt(
                    descriptor,
                    libc::SOL_SOCKET,
                    name,
                    (&raw mut value).cast(),
                    &mut size,
                )
            };
            (status == 0).then_some(value)
        };
        if option(libc::SO_TYPE)? != libc::SOCK_STREAM || option(libc::SO_ACCEPTCONN)? != 0 {
            return None;
        }
        // SAFETY: the duplicate is new, so nobody else owns it. It stays clear of the standard three.
        unsafe {
            let copy = libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 3);
            (copy >= 0).then(|| Self(OwnedFd::from_raw_fd(copy)))
        }
    }

    /// Takes a descriptor that has just been received, and keeps it clear of the standard three.
    pub fn received(descriptor: OwnedFd) -> Option<Self> {
        match descriptor.as_raw_fd() {
            3.. => Some(Self(descriptor)),
            low => Self::tap(low),
        }
    }

    /// Says goodbye, and ends our direction. It never blocks.
    pub fn hang_up(&self, goodbye: &[u8]) {
        let flags = libc::MSG_DONTWAIT | libc::MSG_NOSIGNAL;
        // SAFETY: the socket is open, and the bytes outlive the call. A failure means that the
        // connection has ended already.
        unsafe {
            if !goodbye.is_empty() {
                libc::send(self.0.as_raw_fd(), goodbye.as_ptr().cast(), goodbye.len(), flags);
            }
            libc::shutdown(self.0.as_raw_fd(), libc::SHUT_WR);
        }
    }

    /// Drops some of what the peer has sent, and says whether it has closed.
    pub fn has_ended(&self) -> bool {
        let mut buffer = [0u8; 4096];
        // SAFETY: the socket is open, and the buffer is writable for its length.
        let count = unsafe {
            libc::recv(self.0.as_raw_fd(), buffer.as_mut_ptr().cast(), 4096, libc::MSG_DONTWAIT)
        };
        count == 0
            || count < 0 && std::io::Error::last_os_error().kind() != std::io::ErrorKind::WouldBlock
    }

    /// Blocks until the peer has closed, or `deadline`.
    pub fn linger(&self, deadline: Nanos) {
        while !self.has_ended() && now() < deadline {
            await_input(&mut [input(self.0.as_raw_fd())], deadline);
        }
    }
}

/// Whether a socket has nothing to read, and has not been closed.
pub(crate) fn is_quiet(descriptor: RawFd) -> bool {
    let mut watch = input(descriptor);
    // SAFETY: the pointer is to one entry. With no timeout it is never interrupted.
    unsafe { libc::poll(&raw mut watch, 1, 0) == 0 }
}

pub(crate) type Watch = libc::pollfd;

pub(crate) fn input(descriptor: RawFd) -> Watch {
    Watch { fd: descriptor, events: libc::POLLIN, revents: 0 }
}

/// Sleeps until one is readable, or `deadline`. May return early.
pub(crate) fn await_input(watches: &mut [Watch], deadline: Nanos) {
    let left = std::time::Duration::from_nanos(deadline.saturating_sub(now()));
    let left = libc::timespec { tv_sec: left.as_secs() as _, tv_nsec: left.subsec_nanos().into() };
    let timeout = if deadline == NEVER { ptr::null() } else { &raw const left };
    // SAFETY: the slice and the time outlive the call.
    unsafe { libc::ppoll(watches.as_mut_ptr(), watches.len() as _, timeout, ptr::null()) };
}
