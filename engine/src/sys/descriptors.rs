//! File descriptors on Linux: waking an event loop, and cutting a fork child off.

use std::fs::File;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::sync::OnceLock;
use std::sync::atomic::AtomicI32;

use super::Relaxed;

/// An eventfd, made when it is first asked for.
#[derive(Default)]
pub(crate) struct Bell(OnceLock<OwnedFd>);

impl Bell {
    /// Only the bell's worker calls this.
    pub fn descriptor(&self) -> io::Result<RawFd> {
        if let Some(descriptor) = self.0.get() {
            return Ok(descriptor.as_raw_fd());
        }
        // SAFETY: it has no preconditions.
        let descriptor = unsafe { libc::eventfd(0, libc::EFD_CLOEXEC | libc::EFD_NONBLOCK) };
        if descriptor < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: it is new, and nobody else owns it.
        self.0.get_or_init(|| unsafe { OwnedFd::from_raw_fd(descriptor) });
        // What was signalled before there was a bell has not rung it.
        self.ring();
        Ok(descriptor)
    }

    pub fn ring(&self) {
        if let Some(descriptor) = self.0.get() {
            // SAFETY: the descriptor is open. It fails only if the bell is ringing already.
            unsafe { libc::eventfd_write(descriptor.as_raw_fd(), 1) };
        }
    }

    pub fn silence(&self) {
        if let Some(descriptor) = self.0.get() {
            // SAFETY: the descriptor is open. It fails only if the bell is silent already.
            unsafe { libc::eventfd_read(descriptor.as_raw_fd(), &mut 0) };
        }
    }
}

/// A resource's descriptor with a fingerprint of its file, since the resource may close it and the
/// number be reused: `fingerprint << 32 | descriptor + 1`, or 0 for none.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Descriptor(pub u64);

impl Descriptor {
    pub fn of(descriptor: RawFd) -> Self {
        let mut status = MaybeUninit::uninit();
        // SAFETY: the pointer is writable, and is read only after a success.
        let status = unsafe {
            if libc::fstat(descriptor, status.as_mut_ptr()) != 0 {
                return Self::default();
            }
            status.assume_init()
        };
        Self((status.st_ino ^ status.st_dev << 20) << 32 | (descriptor as u64 + 1))
    }

    /// Its number, if that still names the same file.
    pub fn current(self) -> Option<RawFd> {
        (self.0 != 0 && Self::of(self.number()) == self).then_some(self.number())
    }

    /// [Mutes](mute) it, if its number still names the same file.
    pub fn mute(self) {
        self.current().map(mute);
    }

    /// Its number, whatever that names by now.
    pub fn number(self) -> RawFd {
        (self.0 as RawFd).wrapping_sub(1)
    }

    /// Puts a socket that is connected to nothing in the descriptor's place.
    pub fn cut_off(self) {
        let Some(descriptor) = self.current() else { return };
        // SAFETY: the number stays open for its owner, which is all that the owner relies on. The
        // child has one thread, so if no descriptor is left, the one just closed is the next made.
        unsafe {
            let dead = || libc::socket(libc::AF_UNIX, libc::SOCK_STREAM | libc::SOCK_CLOEXEC, 0);
            let mut socket = dead();
            if socket < 0 {
                libc::close(descriptor);
                socket = dead();
            }
            if socket >= 0 && socket != descriptor {
                libc::dup3(socket, descriptor, libc::O_CLOEXEC);
                libc::close(socket);
            }
        }
    }
}

/// Makes `descriptor` name the file that `source` does. False if it could not.
pub(crate) fn put_over(source: RawFd, descriptor: RawFd) -> bool {
    // SAFETY: the number stays open for its owner, which is all that the owner relies on.
    unsafe { libc::dup3(source, descriptor, libc::O_CLOEXEC) >= 0 }
}

/// Puts `/dev/null` in a descriptor's place, so that its owner can say goodbye with no error or
/// `SIGPIPE`. False if it could not.
pub(crate) fn mute(descriptor: RawFd) -> bool {
    null().is_some_and(|null| put_over(null, descriptor))
}

pub(crate) fn close_on_exec(descriptor: RawFd) {
    // SAFETY: it takes no pointer, and the descriptor stays open.
    unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
}

/// The process's one `/dev/null`. It takes no lock, which a fork child could inherit.
fn null() -> Option<RawFd> {
    // Relaxed: the number is all there is to publish.
    static NULL: AtomicI32 = AtomicI32::new(-1);
    if NULL.load(Relaxed) < 0 {
        // A clone stays clear of the standard three.
        let file =
            File::options().read(true).write(true).open("/dev/null").ok()?.try_clone().ok()?;
        if NULL.compare_exchange(-1, file.as_raw_fd(), Relaxed, Relaxed).is_ok() {
            std::mem::forget(file);
        }
    }
    Some(NULL.load(Relaxed))
}

/// Registers what runs before each `fork`, and after it in the parent and in the child.
pub(crate) fn at_fork(before: extern "C" fn(), parent: extern "C" fn(), child: extern "C" fn()) {
    // SAFETY: the functions live as long as the process.
    unsafe { libc::pthread_atfork(Some(before), Some(parent), Some(child)) };
}
