//! An array that grows without a lock and never moves an element.

use std::marker::PhantomData;
use std::ptr;

use crate::sys::{AtomicPtr, FAN_OUT, SeqCst};

/// Enough doublings for 2^24 elements.
const SEGMENTS: usize = 22;

/// The segment that holds element `index`, and its place there. Segment `k` has [`size`]`(k)`.
pub(super) fn locate(index: u32) -> (usize, usize) {
    let shifted = index as usize + FAN_OUT;
    let segment = (shifted.ilog2() - FAN_OUT.ilog2()) as usize;
    (segment, shifted - size(segment))
}

/// The inverse of [`locate`].
pub(super) fn index_of(segment: usize, offset: usize) -> u32 {
    (size(segment) + offset - FAN_OUT) as u32
}

pub(super) const fn size(segment: usize) -> usize {
    FAN_OUT << segment
}

/// Doubling segments, each allocated at its first use and freed with the array.
pub(super) struct Segments<T, S: Shape = Plain> {
    segments: [AtomicPtr<T>; SEGMENTS],
    owns: PhantomData<(Box<[T]>, S)>,
}

/// How many elements each segment holds.
pub(super) trait Shape {
    fn len(segment: usize) -> usize;
}

pub(super) struct Plain;

impl Shape for Plain {
    fn len(segment: usize) -> usize {
        size(segment)
    }
}

impl<T, S: Shape> Default for Segments<T, S> {
    fn default() -> Self {
        Self { segments: Default::default(), owns: PhantomData }
    }
}

impl<T: Default, S: Shape> Segments<T, S> {
    /// A segment, if it has been allocated.
    pub fn segment(&self, segment: usize) -> Option<&[T]> {
        let start = self.segments.get(segment)?.load(SeqCst);
        // SAFETY: a published pointer is a boxed slice of this length, which lives until drop.
        (!start.is_null()).then(|| unsafe { &*ptr::slice_from_raw_parts(start, S::len(segment)) })
    }

    /// A segment, allocated now if need be.
    pub fn ensure(&self, segment: usize) -> &[T] {
        self.segment(segment).unwrap_or_else(|| self.grow(segment))
    }

    #[cold]
    fn grow(&self, segment: usize) -> &[T] {
        // No gaps: a reader stops at the first missing segment.
        if segment > 0 {
            self.ensure(segment - 1);
        }
        let fresh: Box<[T]> = (0..S::len(segment)).map(|_| T::default()).collect();
        let fresh = Box::into_raw(fresh);
        let entry = &self.segments[segment];
        if entry.compare_exchange(ptr::null_mut(), fresh.cast(), SeqCst, SeqCst).is_err() {
            // SAFETY: another thread won, so `fresh` was never shared.
            drop(unsafe { Box::from_raw(fresh) });
        }
        self.segment(segment).expect("just published")
    }

    /// Leaks the segments and starts again, in a fork child.
    pub fn forget(&self) {
        self.segments.iter().for_each(|start| start.store(ptr::null_mut(), SeqCst));
    }

    /// The size of the allocated segments.
    pub fn bytes(&self) -> usize {
        self.segments().map(size_of_val).sum()
    }

    /// The allocated segments, in order.
    pub fn segments(&self) -> impl Iterator<Item = &[T]> {
        (0..).map_while(|segment| self.segment(segment))
    }
}

impl<T: Default> Segments<T> {
    /// An element, allocated now if need be.
    pub fn get(&self, index: u32) -> &T {
        let (segment, offset) = locate(index);
        &self.ensure(segment)[offset]
    }

    /// An element, if it has been allocated.
    #[inline]
    pub fn find(&self, index: u32) -> Option<&T> {
        let (segment, offset) = locate(index);
        Some(&self.segment(segment)?[offset])
    }

    /// The allocated elements, in order.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.segments().flatten()
    }
}

impl<T, S: Shape> Drop for Segments<T, S> {
    fn drop(&mut self) {
        for (segment, start) in self.segments.iter().enumerate() {
            let start = start.load(SeqCst);
            if !start.is_null() {
                // SAFETY: it came from `Box::into_raw` with this length, and nobody borrows it.
                drop(unsafe {
                    Box::from_raw(ptr::slice_from_raw_parts_mut(start, S::len(segment)))
                });
            }
        }
    }
}
