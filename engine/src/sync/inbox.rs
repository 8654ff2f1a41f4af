//! A lock-free list to which any thread adds, and which one call empties.

use std::ptr;
use std::sync::atomic::AtomicPtr;

use crate::sys::SeqCst;

struct Node<T> {
    value: T,
    next: *mut Node<T>,
}

/// It is meant for a static, and leaks whatever it still has when it is dropped. No node is ever
/// popped alone, so there is no ABA problem.
pub(crate) struct Inbox<T: Send>(AtomicPtr<Node<T>>);

impl<T: Send> Inbox<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    pub fn push(&self, value: T) {
        let node = Box::into_raw(Box::new(Node { value, next: ptr::null_mut() }));
        let _ = self.0.fetch_update(SeqCst, SeqCst, |head| {
            // SAFETY: no other thread can reach the node until this update succeeds.
            unsafe { (*node).next = head };
            Some(node)
        });
    }

    /// Takes every value, newest first.
    pub fn take_all(&self) -> impl Iterator<Item = T> + use<T> {
        let mut next = self.0.swap(ptr::null_mut(), SeqCst);
        std::iter::from_fn(move || {
            // SAFETY: each node is from a box, and the swap has made the whole list ours.
            let node = (!next.is_null()).then(|| unsafe { Box::from_raw(next) })?;
            next = node.next;
            Some(node.value)
        })
    }

    /// Leaks the parent's values.
    pub fn reset_after_fork(&self) {
        self.0.store(ptr::null_mut(), SeqCst);
    }
}
