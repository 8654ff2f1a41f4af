//! A Treiber stack of record indices.
//!
//! The records are the nodes and live as long as their pool, so a push or a pop allocates and frees
//! nothing. A version in the head solves the ABA problem: a pop fails if its top record was popped
//! and pushed again meanwhile.

use crate::sys::{AtomicU32, AtomicU64, Relaxed, SeqCst};

/// `version << 32 | top index + 1`. A low half of 0 is the empty stack.
#[derive(Default)]
pub(crate) struct IndexStack(AtomicU64);

/// A record's link to the next one, as `index + 1` or 0. It serves one list at a time.
///
/// Relaxed: a stack publishes it with the compare-and-swap of its head, which also fails a pop that
/// read a later value. Other lists are used by one thread only.
#[derive(Default)]
pub(crate) struct Link(AtomicU32);

impl Link {
    #[inline]
    pub fn next(&self) -> u32 {
        self.0.load(Relaxed)
    }

    #[inline]
    pub fn set_next(&self, next: u32) {
        self.0.store(next, Relaxed);
    }
}

#[inline]
fn successor(head: u64, top: u32) -> u64 {
    (head >> 32).wrapping_add(1) << 32 | u64::from(top)
}

impl IndexStack {
    #[inline]
    pub fn push(&self, index: u32, link: &Link) {
        let _ = self.0.fetch_update(SeqCst, SeqCst, |head| {
            link.set_next(head as u32);
            Some(successor(head, index + 1))
        });
    }

    #[inline]
    pub fn pop<'a>(&self, link_of: impl Fn(u32) -> &'a Link) -> Option<u32> {
        let head = self.0.fetch_update(SeqCst, SeqCst, |head| {
            let top = (head as u32).checked_sub(1)?;
            Some(successor(head, link_of(top).next()))
        });
        head.ok().map(|head| head as u32 - 1)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.load(SeqCst) as u32 == 0
    }

    pub fn reset_after_fork(&self) {
        self.0.store(0, SeqCst);
    }
}
