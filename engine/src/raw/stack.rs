//! A Treiber stack of record indices.
//!
//! The records are the nodes and live as long as their pool, so a push or pop allocates and
//! retires nothing. A version in the head fails a pop whose top was taken and put back meanwhile.

use crate::sys::{AtomicU32, AtomicU64, Relaxed, SeqCst};

/// `version << 32 | top index + 1`; a low half of 0 is the empty stack.
#[derive(Default)]
pub(super) struct Stack(AtomicU64);

/// A record's link to the one below it. A record is in one stack at a time.
#[derive(Default)]
pub(super) struct Link(AtomicU32);

impl Link {
    /// For a list that only one thread uses.
    #[inline]
    pub fn next(&self) -> u32 {
        self.0.load(Relaxed)
    }

    #[inline]
    pub fn set_next(&self, next: u32) {
        self.0.store(next, Relaxed);
    }
}

fn successor(head: u64, top: u32) -> u64 {
    (head >> 32).wrapping_add(1) << 32 | u64::from(top)
}

impl Stack {
    pub fn push(&self, index: u32, link: &Link) {
        let _ = self.0.fetch_update(SeqCst, SeqCst, |head| {
            // Relaxed: the exchange of the head publishes it.
            link.0.store(head as u32, Relaxed);
            Some(successor(head, index + 1))
        });
    }

    pub fn pop<'a>(&self, link_of: impl Fn(u32) -> &'a Link) -> Option<u32> {
        let head = self.0.fetch_update(SeqCst, SeqCst, |head| {
            let top = (head as u32).checked_sub(1)?;
            // Relaxed: published by the push that `head` shows. A later value fails the exchange.
            Some(successor(head, link_of(top).0.load(Relaxed)))
        });
        head.ok().map(|head| head as u32 - 1)
    }

    pub fn forget(&self) {
        self.0.store(0, SeqCst);
    }

    pub fn is_empty(&self) -> bool {
        self.0.load(SeqCst) as u32 == 0
    }
}
