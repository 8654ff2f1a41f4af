//! A lane's cells: a growable array that points to its idle slots, oldest first.

use std::ops::Range;
use std::ptr;

use super::slot::Slot;
use crate::sync::thread;
use crate::sys::{Acquire, AtomicPtr, AtomicU32, Relaxed, Release, SeqCst, likely};

type Cell = AtomicPtr<Slot>;

/// The cells, after one that is always null and stands for "empty".
struct Array(Box<[Cell]>);

impl Array {
    fn allocate(capacity: u32) -> *mut Self {
        Box::into_raw(Box::new(Self((0..=capacity).map(|_| Cell::default()).collect())))
    }

    #[inline]
    fn cells(&self) -> &[Cell] {
        &self.0[1..]
    }

    /// The address of the cell at `at`, from which the cell before it can be reached too.
    #[inline]
    fn address(&self, at: u32) -> *mut Cell {
        self.0.as_ptr().cast_mut().wrapping_add(at as usize + 1)
    }

    /// The inverse of [`address`](Self::address). An address in another array gives the capacity.
    #[inline]
    fn position(&self, address: *mut Cell) -> u32 {
        let bytes = address.addr().wrapping_sub(self.address(0).addr());
        (bytes / size_of::<Cell>()).min(self.0.len() - 1) as u32
    }
}

/// The address of a cell in the current array, or of its end. It is good until the next change.
#[derive(Clone, Copy)]
pub(super) struct Top(*mut Cell);

/// A cell is only a hint: its slot may have been stolen or evicted since.
///
/// The owner adds at the top, and takes from either end. It alone writes the fields but `start`, so
/// it reads them Relaxed. Its Release stores pair with a thief's loads, and come before the
/// transition that makes the slot idle. Each method is for the owner, unless it says otherwise.
#[repr(C)]
pub(super) struct Cells {
    /// The first cell that is not in use.
    top: AtomicPtr<Cell>,
    /// The end of the array. loom does not model it.
    limit: std::sync::atomic::AtomicPtr<Cell>,
    array: AtomicPtr<Array>,
    /// No cell below this position has an idle slot. The owner of an oldest-first lane raises it.
    /// In any other lane thieves do, so that they need not look at the same stale cells again.
    start: AtomicU32,
}

impl Cells {
    pub fn new(capacity: u32) -> Self {
        let array = Array::allocate(capacity);
        // SAFETY: the array is new.
        let [top, limit] = [0, capacity].map(|at| unsafe { (*array).address(at) });
        let (top, array) = (AtomicPtr::new(top), AtomicPtr::new(array));
        Self { top, limit: limit.into(), array, start: AtomicU32::default() }
    }

    #[inline]
    fn array(&self) -> &Array {
        // SAFETY: only the owner replaces the array, in `grow`, which keeps the old one while this
        // thread is epoch-pinned.
        unsafe { &*self.array.load(Relaxed) }
    }

    /// The newest cell's slot, and the top that would drop that cell.
    #[inline(always)]
    pub fn newest(&self) -> Option<(&Slot, Top)> {
        let below = self.top.load(Relaxed).wrapping_sub(1);
        // SAFETY: a cell comes before every top. It is null or points to a record, and the pool
        // keeps those alive.
        let slot = unsafe { (*below).load(Relaxed).as_ref() };
        likely(slot.is_some()).then_some((slot?, Top(below)))
    }

    #[inline(always)]
    pub fn set_top(&self, top: Top) {
        self.top.store(top.0, Release);
    }

    /// The top, unless the cells are full.
    #[inline(always)]
    pub fn room(&self) -> Option<Top> {
        let top = self.top.load(Relaxed);
        likely(top != self.limit.load(Relaxed)).then_some(Top(top))
    }

    /// # Safety
    /// `room` must be what [`room`](Self::room) has just given.
    #[inline(always)]
    pub unsafe fn push(&self, room: Top, slot: &Slot) {
        // SAFETY: passed on from the caller.
        unsafe { &*room.0 }.store(ptr::from_ref(slot).cast_mut(), Release);
        self.set_top(Top(room.0.wrapping_add(1)));
    }

    /// The position of the top.
    #[inline]
    pub fn end(&self) -> u32 {
        self.array().position(self.top.load(Relaxed))
    }

    pub fn clear(&self) {
        self.set_top(Top(self.array().address(0)));
    }

    pub fn capacity(&self) -> u32 {
        self.array().cells().len() as u32
    }

    /// For any thread. `SeqCst` keeps an owner's read after the transition that made its slot idle.
    #[inline(always)]
    pub fn start(&self) -> u32 {
        self.start.load(SeqCst)
    }

    /// This either lowers `start`, or raises it in a lane that has no thieves.
    #[inline(always)]
    pub fn set_start(&self, start: u32) {
        self.start.store(start, Release);
    }

    /// The slot at a position below the end.
    #[inline(always)]
    pub fn get(&self, at: u32) -> Option<&Slot> {
        let cell = self.array().address(at);
        // SAFETY: as in `newest`.
        (cell < self.top.load(Relaxed)).then(|| unsafe { (*cell).load(Relaxed).as_ref() })?
    }

    /// The slots from position `from` on.
    pub fn iter(&self, from: u32) -> impl DoubleEndedIterator<Item = &Slot> {
        (from..self.end()).filter_map(|at| self.get(at))
    }

    /// Keeps the cells from position `from` on whose slots pass `test`, in order. A thief can miss
    /// a slot on its way.
    pub fn retain(&self, from: u32, mut test: impl FnMut(&Slot) -> bool) {
        let (array, mut end) = (self.array(), 0);
        for slot in self.iter(from).filter(|slot| test(slot)) {
            array.cells()[end as usize].store(ptr::from_ref(slot).cast_mut(), Release);
            end += 1;
        }
        self.set_start(0);
        self.set_top(Top(array.address(end)));
    }

    /// As [`retain`](Self::retain), but `test` sees the newest slot first.
    pub fn retain_newest_first(&self, from: u32, mut test: impl FnMut(&Slot) -> bool) {
        let mut first = self.end();
        for slot in self.iter(from).rev().filter(|slot| test(slot)) {
            first -= 1;
            self.array().cells()[first as usize].store(ptr::from_ref(slot).cast_mut(), Release);
        }
        self.retain(first, |_| true);
    }

    /// Doubles the capacity.
    #[cold]
    pub fn grow(&self) {
        let (end, capacity, pinned) = (self.end(), 2 * self.capacity(), thread::pin_epoch());
        let (old, new) = (self.array.load(Relaxed), Array::allocate(capacity));
        // SAFETY: the array is new.
        let array = unsafe { &*new };
        for (cell, slot) in array.cells().iter().zip(self.iter(0)) {
            cell.store(ptr::from_ref(slot).cast_mut(), Relaxed);
        }
        self.array.store(new, Release);
        self.set_top(Top(array.address(end)));
        self.limit.store(array.address(capacity), Relaxed);
        // SAFETY: it came from a `Box`, and only threads that are epoch-pinned now can see it.
        unsafe { pinned.defer_unchecked(move || drop(Box::from_raw(old))) };
        pinned.flush();
    }

    /// The cells as any thread may see them, and the positions that may have an idle slot. `SeqCst`
    /// keeps the reads after that thread's write to the pool flags.
    ///
    /// # Safety
    /// Unless it is the owner, the caller must be epoch-pinned while it uses the result.
    #[inline]
    pub unsafe fn view(&self) -> (View<'_>, Range<u32>) {
        let (start, top) = (self.start(), self.top.load(SeqCst));
        // SAFETY: passed on from the caller. The top came first, so it is in no newer array.
        let array = unsafe { &*self.array.load(Acquire) };
        (View(array), start..array.position(top))
    }

    /// Raises `start` past the cell at `at`, for a thief. That thief then has to look at the cell
    /// in a new view, since the owner may have filled it again without seeing this.
    pub fn pass(&self, at: u32) -> bool {
        self.start.compare_exchange(at, at + 1, SeqCst, SeqCst).is_ok()
    }
}

impl Drop for Cells {
    fn drop(&mut self) {
        // SAFETY: it came from a `Box`, and nothing borrows it.
        drop(unsafe { Box::from_raw(self.array.load(Relaxed)) });
    }
}

#[derive(Clone, Copy)]
pub(super) struct View<'a>(&'a Array);

impl<'a> View<'a> {
    pub fn get(self, at: u32) -> Option<&'a Slot> {
        // SAFETY: a cell is null or points to a record, and the pool keeps those alive.
        unsafe { self.0.cells().get(at as usize)?.load(Acquire).as_ref() }
    }

    pub fn bytes(self) -> usize {
        size_of::<Array>() + size_of_val(&*self.0.0)
    }
}
