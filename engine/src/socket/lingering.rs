//! A connection that has been hung up, and whose peer has yet to close.

use std::os::fd::{AsFd, BorrowedFd};

use crate::sys::{self, DupSocket, Nanos};

/// A peer that sends this much is streaming a result. Closing the socket stops it at its next
/// write, whereas reading on would help it to the end.
const MOST_TO_DISCARD: usize = 1 << 20;

#[must_use]
pub(crate) struct Lingering {
    socket: DupSocket,
    /// When the pool stops waiting for the peer.
    pub deadline: Nanos,
    /// `None` once the peer has closed.
    discarded: Option<usize>,
}

impl Lingering {
    pub fn new(socket: DupSocket, deadline: Nanos) -> Self {
        Self { socket, deadline, discarded: Some(0) }
    }

    pub fn socket(&self) -> BorrowedFd<'_> {
        self.socket.0.as_fd()
    }

    /// Whether the last [`is_over`](Self::is_over) found that the peer had closed.
    pub fn has_closed(&self) -> bool {
        self.discarded.is_none()
    }

    /// Discards what the peer has sent, and says whether the wait has ended.
    pub fn is_over(&mut self) -> bool {
        while let Some(before @ ..=MOST_TO_DISCARD) = self.discarded {
            match self.socket.discard_input() {
                Some(0) => return sys::now() >= self.deadline,
                count => self.discarded = count.map(|count| before + count),
            }
        }
        true
    }

    /// Blocks until the wait has ended, or until `limit`. Says whether it has ended.
    pub fn wait(&mut self, limit: Nanos) -> bool {
        while !self.is_over() {
            if sys::now() >= limit {
                return false;
            }
            self.socket.await_input(self.deadline.min(limit));
        }
        true
    }
}
