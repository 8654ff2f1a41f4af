//! Wiping the copies of keys that no destructor reaches.

use std::ops::Deref;

use zeroize::Zeroize;

/// More than a key update or a cipher uses. Frames are far larger without optimisation.
const STACK_WITH_KEYS: usize = if cfg!(debug_assertions) { 128 << 10 } else { 32 << 10 };

/// Runs `body`, and wipes the stack that it has used.
pub(super) fn wiping_stack<R>(body: impl FnOnce() -> R) -> R {
    #[inline(never)]
    fn below<R>(body: impl FnOnce() -> R) -> R {
        body()
    }
    let result = below(body);
    zeroize::zeroize_stack::<STACK_WITH_KEYS>();
    result
}

/// A place on the heap for one value, all of whose bytes are wiped. A move also copies a value's
/// padding and the unused part of an enum, which hold whatever was on the stack.
///
/// It is a `Vec` because that gives safe access to its memory once the value is gone.
pub(super) struct WipedBox<T>(Vec<T>);

impl<T> WipedBox<T> {
    /// It must be [set](Self::set) before it is read.
    pub fn empty() -> Self {
        Self(Vec::with_capacity(1))
    }

    pub fn set(&mut self, value: T) {
        self.wipe();
        self.0.push(value);
    }

    /// Drops the value, and keeps the memory.
    pub fn wipe(&mut self) {
        self.0.clear();
        self.0.spare_capacity_mut().zeroize();
    }
}

impl<T> Deref for WipedBox<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0[0]
    }
}

impl<T> Drop for WipedBox<T> {
    fn drop(&mut self) {
        self.wipe();
    }
}
