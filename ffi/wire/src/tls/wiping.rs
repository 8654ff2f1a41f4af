//! Wiping the copies of keys that no destructor reaches.

use std::ops::Deref;

use zeroize::Zeroize;

/// More than any chain of calls that copies or expands a key uses. Frames are far larger without optimisation.
const STACK_WITH_KEYS: usize = if cfg!(debug_assertions) { 128 << 10 } else { 32 << 10 };

/// Runs `body`, and wipes the stack that it has used.
pub fn wiping_stack<R>(body: impl FnOnce() -> R) -> R {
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

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::os::unix::fs::FileExt;

    use super::WipedBox;

    #[test]
    fn bytes_that_no_destructor_covers_are_wiped() {
        let mut boxed = WipedBox::<[u8; 64]>::empty();
        boxed.set([7; 64]);
        let address = std::hint::black_box(boxed.as_ptr()) as u64;
        let read = || {
            let (memory, mut bytes) = (std::fs::File::open("/proc/self/mem").unwrap(), [1; 64]);
            memory.read_exact_at(&mut bytes, address).unwrap();
            bytes
        };
        assert_eq!(read(), [7; 64]);
        boxed.wipe();
        assert_eq!(read(), [0; 64]);
    }
}
