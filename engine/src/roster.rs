//! A table of weak references that any thread can walk without a lock.

use std::sync::atomic::{AtomicPtr, AtomicU32};
use std::sync::{Arc, OnceLock, Weak};
use std::{ptr, thread};

use crate::sys::SeqCst;

/// A reader counts itself and then loads; a writer swaps and then reads the count. So either the
/// reader misses the old reference, or the writer keeps that until the reader has done.
struct Place<T> {
    readers: AtomicU32,
    entry: AtomicPtr<Weak<T>>,
}

/// Segment `k` has `2^k` places. It is meant for a static, and frees none.
pub(crate) struct Roster<T>([OnceLock<Box<[Place<T>]>>; 32]);

impl<T> Place<T> {
    fn read(&self) -> Option<Arc<T>> {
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

impl<T: Send + Sync> Roster<T> {
    pub const fn new() -> Self {
        Self([const { OnceLock::new() }; 32])
    }

    fn places(&self) -> impl Iterator<Item = &Place<T>> {
        self.0.iter().filter_map(OnceLock::get).flatten()
    }

    /// The caller holds a lock that `fork` takes too, so no child finds a segment half made.
    pub fn set(&self, index: usize, entry: Option<&Arc<T>>) {
        let segment = (index + 1).ilog2() as usize;
        let empty = |_| Place { readers: AtomicU32::new(0), entry: AtomicPtr::default() };
        let places = self.0[segment].get_or_init(|| (0..1 << segment).map(empty).collect());
        let place = &places[index + 1 - (1 << segment)];
        let entry = entry.map(|it| Box::into_raw(Box::new(Arc::downgrade(it))));
        let old = place.entry.swap(entry.unwrap_or(ptr::null_mut()), SeqCst);
        if !old.is_null() {
            while place.readers.load(SeqCst) != 0 {
                thread::yield_now();
            }
            // SAFETY: it came from `Box::into_raw`, and nobody can see it any more.
            drop(unsafe { Box::from_raw(old) });
        }
    }

    pub fn first_free(&self) -> usize {
        self.places().take_while(|place| !place.entry.load(SeqCst).is_null()).count()
    }

    pub fn iter(&self) -> impl Iterator<Item = Arc<T>> {
        self.places().filter_map(Place::read)
    }

    /// In a fork child, where the other threads' reads never end.
    pub fn forget_readers(&self) {
        self.places().for_each(|place| place.readers.store(0, SeqCst));
    }
}
