//! Waking a thread that sleeps in an event loop.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::OnceLock;

use rustix::event::{EventfdFlags, eventfd};

/// An eventfd that is opened when its owner first asks for it.
#[derive(Default)]
pub(crate) struct EventFd(OnceLock<OwnedFd>);

impl EventFd {
    /// Only the owning thread calls this.
    pub fn open(&self) -> io::Result<BorrowedFd<'_>> {
        if let Some(fd) = self.0.get() {
            return Ok(fd.as_fd());
        }
        let new = eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?;
        let fd = self.0.get_or_init(|| new);
        // Notifications from before the descriptor existed were not written anywhere.
        self.notify();
        Ok(fd.as_fd())
    }

    /// Makes the descriptor readable. The write fails only if it is readable already.
    pub fn notify(&self) {
        self.0.get().map(|fd| rustix::io::write(fd, &1u64.to_ne_bytes()));
    }

    /// Makes the descriptor unreadable. The read fails only if it is unreadable already.
    pub fn clear(&self) {
        self.0.get().map(|fd| rustix::io::read(fd, &mut [0; 8]));
    }
}
