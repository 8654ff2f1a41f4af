//! A table of weak references that any thread can walk without a lock.

use std::sync::atomic::{AtomicPtr, AtomicU32};
use std::sync::{Arc, OnceLock, Weak};
use std::{ptr, thread};

use crate::sys::SeqCst;

/// A reader counts itself and then loads the entry. A writer swaps the entry and then reads the
/// count. So either the reader misses the old entry, or the writer waits for the reader.
struct Cell<T> {
    readers: AtomicU32,
    entry: AtomicPtr<Weak<T>>,
}

/// Segment `k` has `2^k` cells. The table is meant for a static, and frees no segment.
pub(crate) struct WeakTable<T>([OnceLock<Box<[Cell<T>]>>; 32]);

impl<T> Cell<T> {
    fn upgrade(&self) -> Option<Arc<T>> {
        if self.entry.load(SeqCst).is_null() {
            return None;
        }
        self.readers.fetch_add(1, SeqCst);
        // SAFETY: `set` frees an entry only once no reader that could have loaded it is left.
        let entry = unsafe { self.entry.load(SeqCst).as_ref() }.and_then(Weak::upgrade);
        self.readers.fetch_sub(1, SeqCst);
        entry
    }
}

impl<T> WeakTable<T> {
    pub const fn new() -> Self {
        Self([const { OnceLock::new() }; 32])
    }

    fn cells(&self) -> impl Iterator<Item = &Cell<T>> {
        self.0.iter().filter_map(OnceLock::get).flatten()
    }

    /// The caller must hold a lock that `fork` takes too, so that no child finds a segment half
    /// made.
    pub fn set(&self, index: usize, entry: Option<&Arc<T>>) {
        let segment = (index + 1).ilog2() as usize;
        let empty = |_| Cell { readers: AtomicU32::new(0), entry: AtomicPtr::default() };
        let cells = self.0[segment].get_or_init(|| (0..1 << segment).map(empty).collect());
        let cell = &cells[index + 1 - (1 << segment)];
        let entry = entry.map(|it| Box::into_raw(Box::new(Arc::downgrade(it))));
        let old = cell.entry.swap(entry.unwrap_or(ptr::null_mut()), SeqCst);
        if !old.is_null() {
            while cell.readers.load(SeqCst) != 0 {
                thread::yield_now();
            }
            // SAFETY: the entry came from `Box::into_raw`, and no reader can see it any more.
            drop(unsafe { Box::from_raw(old) });
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Arc<T>> {
        self.cells().filter_map(Cell::upgrade)
    }

    /// Forgets the readers, whose threads the child does not have.
    pub fn reset_after_fork(&self) {
        self.cells().for_each(|cell| cell.readers.store(0, SeqCst));
    }
}
