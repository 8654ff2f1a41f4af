//! An array that grows without a lock and never moves an element.

use std::marker::PhantomData;
use std::ptr;

use crate::sys::{AtomicPtr, SeqCst};

/// The size of the first segment. Under loom it is tiny, so that small models make the array grow.
const FIRST: usize = if cfg!(loom) { 2 } else { 8 };

/// Enough doublings for 2^24 elements.
const SEGMENTS: usize = 22;

/// The segment that holds element `index`, and its offset there.
#[inline]
fn locate(index: u32) -> (usize, usize) {
    let shifted = index as usize + FIRST;
    let log = shifted.ilog2();
    ((log - FIRST.ilog2()) as usize, shifted & !(1 << log))
}

/// The number of elements in a segment.
const fn size(segment: usize) -> usize {
    FIRST << segment
}

/// Segments that double in size, each allocated at its first use and freed with the array.
pub(crate) struct SegmentedVec<T> {
    segments: [AtomicPtr<T>; SEGMENTS],
    owns: PhantomData<Box<[T]>>,
}

impl<T> Default for SegmentedVec<T> {
    fn default() -> Self {
        Self { segments: Default::default(), owns: PhantomData }
    }
}

impl<T: Default> SegmentedVec<T> {
    #[inline(always)]
    fn segment(&self, segment: usize) -> Option<&[T]> {
        let start = self.segments.get(segment)?.load(SeqCst);
        // SAFETY: a published pointer is a boxed slice of this length, which lives until the drop.
        (!start.is_null()).then(|| unsafe { &*ptr::slice_from_raw_parts(start, size(segment)) })
    }

    /// A segment, allocated now if need be.
    #[inline(always)]
    pub fn ensure(&self, segment: usize) -> &[T] {
        self.segment(segment).unwrap_or_else(|| self.grow(segment))
    }

    #[cold]
    fn grow(&self, segment: usize) -> &[T] {
        // A reader stops at the first missing segment, so there must be no gap.
        if segment > 0 {
            self.ensure(segment - 1);
        }
        let fresh: Box<[T]> = (0..size(segment)).map(|_| T::default()).collect();
        let (fresh, entry) = (Box::into_raw(fresh), &self.segments[segment]);
        if entry.compare_exchange(ptr::null_mut(), fresh.cast(), SeqCst, SeqCst).is_err() {
            // SAFETY: another thread won, so `fresh` was never shared.
            drop(unsafe { Box::from_raw(fresh) });
        }
        self.segment(segment).expect("just published")
    }

    /// The allocated segments, in order.
    fn segments(&self) -> impl Iterator<Item = &[T]> {
        (0..).map_while(|segment| self.segment(segment))
    }

    pub fn bytes(&self) -> usize {
        self.segments().map(size_of_val).sum()
    }

    /// Leaks the segments, which inherited pointers may still reach, and starts again.
    pub fn reset_after_fork(&self) {
        self.segments.iter().for_each(|start| start.store(ptr::null_mut(), SeqCst));
    }

    /// The number of elements that have been allocated.
    pub fn capacity(&self) -> u32 {
        self.segments().map(<[T]>::len).sum::<usize>() as u32
    }

    /// An element, allocated now if need be.
    #[inline(always)]
    pub fn get(&self, index: u32) -> &T {
        let (segment, offset) = locate(index);
        // SAFETY: `locate` gives an offset below the segment's size.
        unsafe { self.ensure(segment).get_unchecked(offset) }
    }

    /// An element, if it has been allocated.
    #[inline]
    pub fn find(&self, index: u32) -> Option<&T> {
        let (segment, offset) = locate(index);
        // SAFETY: as in `get`.
        Some(unsafe { self.segment(segment)?.get_unchecked(offset) })
    }

    /// The allocated elements, in order.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.segments().flatten()
    }
}

impl<T> Drop for SegmentedVec<T> {
    fn drop(&mut self) {
        for (segment, start) in self.segments.iter().enumerate() {
            let slice = ptr::slice_from_raw_parts_mut(start.load(SeqCst), size(segment));
            if !slice.is_null() {
                // SAFETY: it came from `Box::into_raw` with this length, and nothing borrows it.
                drop(unsafe { Box::from_raw(slice) });
            }
        }
    }
}
