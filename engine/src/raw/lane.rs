//! One worker's idle slots in one pool: a few cells in front of a Treiber stack.

use std::sync::Arc;
use std::task::Waker;

use super::fifo::Fifo;
use super::signal::Signal;
use super::slot::{Held, Kind, LINKED, Slot, State, Tag};
use super::slots::Slots;
use super::stack::Stack;
use crate::sys::{Acquire, AtomicBool, AtomicPtr, AtomicU32, CELLS, Relaxed, Release, SeqCst};

/// The newest idle slots are named by `cells[..depth]`, newest last, and older ones are in
/// `stack`. A cell owns nothing: the slot may have been stolen or marked since.
///
/// Only the worker writes `cells` and `depth`, so it reads them Relaxed. Its Release stores pair
/// with a thief's Acquire loads. They come before the `SeqCst` exchange that makes a slot idle,
/// and on x86-64 and aarch64 that exchange makes them visible to all before the worker reads the
/// gate. The language's model alone would want a fence there, which would be a third of a hit.
#[repr(C, align(128))]
pub(super) struct Lane {
    cells: [AtomicPtr<Slot>; CELLS],
    depth: AtomicU32,
    /// Its place in the pool's lane table, which is what a slot's state names.
    pub index: u32,
    pub idle: Tag,
    pub leased: Tag,
    /// The bits of `signal` that a call on this pool answers.
    pub heeds: u32,
    pub signal: Arc<Signal>,
    pub stack: Stack,
    /// In an oldest-first pool: every idle slot, in place of the cells and the stack.
    pub fifo: Fifo,
    /// Wakes the worker when it is parked.
    pub waker: Waker,
    /// Chores that others asked for.
    pub asked: AtomicU32,
    /// Chores in hand, and the slot index reached. Relaxed: only the worker uses them.
    pub pending: AtomicU32,
    pub cursor: AtomicU32,
    /// The lane is being emptied. Relaxed: as `pending`.
    pub ending: AtomicBool,
    /// The worker is in a round of health checks, and must get to its end before the next.
    pub checking: AtomicBool,
    /// Its pinned operations that have neither a slot nor a seat to show.
    pub paused: AtomicU32,
    /// The kernel's id of its worker.
    pub thread: u32,
}

impl Lane {
    pub fn new(index: u32, heeds: u32, signal: Arc<Signal>) -> Self {
        Self {
            cells: Default::default(),
            depth: AtomicU32::default(),
            index,
            idle: Tag::new(Kind::Idle, index),
            leased: Tag::new(Kind::Leased, index),
            heeds,
            waker: signal.clone().into(),
            signal,
            stack: Stack::default(),
            fifo: Fifo::default(),
            asked: AtomicU32::default(),
            pending: AtomicU32::default(),
            cursor: AtomicU32::default(),
            ending: AtomicBool::default(),
            checking: AtomicBool::default(),
            paused: AtomicU32::default(),
            thread: crate::sys::thread(),
        }
    }

    pub fn tag(&self, kind: Kind) -> Tag {
        Tag::new(kind, self.index)
    }

    /// Nonzero if the worker has chores that a call on this pool should do.
    #[inline]
    pub fn chores(&self) -> u32 {
        self.signal.read() & self.heeds
    }

    pub fn has_chores(&self) -> bool {
        self.asked.load(SeqCst) | self.pending.load(Relaxed) != 0
    }

    #[inline]
    fn depth(&self) -> usize {
        self.depth.load(Relaxed) as usize
    }

    #[inline]
    fn set_depth(&self, depth: usize) {
        self.depth.store(depth as u32, Release);
    }

    fn cell(&self, at: usize) -> Option<&Slot> {
        // SAFETY: a cell is null or names a record, and the caller's pool keeps those alive.
        unsafe { self.cells[at].load(Acquire).as_ref() }
    }

    /// The slot that was shelved last, whoever has it now. Worker only.
    pub fn newest(&self) -> Option<&Slot> {
        self.cell(self.depth().checked_sub(1)?)
    }

    /// Leases the slot in the newest cell. Worker only.
    #[inline]
    pub fn lease_newest(&self) -> Option<Held> {
        let top = self.depth().wrapping_sub(1);
        // SAFETY: the worker filled every cell below `depth`, and its pool keeps records alive.
        let slot = unsafe { &*self.cells.get(top)?.load(Relaxed) };
        let idle = slot.state();
        let leased = idle.step(Kind::Idle, Kind::Leased);
        if idle.tag() != self.idle || !slot.exchange(idle, leased) {
            return None;
        }
        self.set_depth(top);
        slot.meter().count_lease();
        Some(Held::new(slot, leased))
    }

    /// Returns one of this lane's own leases to a free cell. Worker only.
    #[inline]
    pub fn shelve_lease(&self, held: Held) -> bool {
        let idle = held.state.step(Kind::Leased, Kind::Idle);
        held.state.tag() == self.leased && self.name(held) && {
            // If the lease is stale, `check_lease` puts this right.
            held.slot().meter().set_idle(true);
            held.slot().exchange(held.state, idle)
        }
    }

    /// Names a slot in the next cell, if there is one.
    #[inline]
    fn name(&self, held: Held) -> bool {
        let depth = self.depth();
        let Some(cell) = self.cells.get(depth) else {
            return false;
        };
        cell.store(held.slot.as_ptr(), Release);
        self.set_depth(depth + 1);
        true
    }

    /// Makes a slot this lane's newest idle one. Worker only. `None` if the claim is outdated.
    pub fn shelve(&self, held: Held) -> Option<Held> {
        if !self.name(held) {
            self.spill();
            self.name(held);
        }
        held.shift(self.idle)
    }

    /// Moves the cells' slots to the stack. A thief can miss one on its way, so the caller looks
    /// at the gate afterwards, as after any shelving.
    fn spill(&self) {
        for slot in (0..self.depth()).filter_map(|at| self.cell(at)) {
            let link = |state: State| (state.tag() == self.idle).then_some(State(state.0 | LINKED));
            if slot.update(link).is_some() {
                self.stack.push(slot.index, &slot.link);
            }
        }
        self.set_depth(0);
    }

    /// Whether a cell names `slot`. Worker only.
    pub fn names(&self, slot: &Slot) -> bool {
        (0..self.depth()).filter_map(|at| self.cell(at)).any(|named| std::ptr::eq(named, slot))
    }

    fn claim_cell(&self, at: usize, tag: Tag) -> Option<Held> {
        self.cell(at)?.claim(tag, |state| state.tag() == self.idle)
    }

    /// Takes the idle slot that is next in turn for `tag`. Worker only.
    pub fn take(&self, slots: &Slots, tag: Tag) -> Option<Held> {
        for at in (0..self.depth()).rev() {
            let held = self.claim_cell(at, tag);
            self.set_depth(at);
            if held.is_some() {
                return held;
            }
        }
        let mut oldest_first = std::iter::from_fn(|| self.fifo.pop(slots));
        slots.take(&self.stack, tag).or_else(|| oldest_first.find_map(|it| slots.unlink(it, tag)))
    }

    /// Takes an idle slot for another worker, away from the end that the owner is using.
    pub fn steal(&self, slots: &Slots, tag: Tag) -> Option<Held> {
        let from_cells = || (0..self.shared_depth()).find_map(|at| self.claim_cell(at, tag));
        slots.take(&self.stack, tag).or_else(from_cells)
    }

    /// False only if the lane has no idle slot. It looks in the order in which slots move.
    pub fn may_have_idle(&self) -> bool {
        self.shared_depth() > 0 || !self.stack.is_empty() || !self.fifo.is_empty()
    }

    /// `depth`, for another worker. `SeqCst` keeps it after that worker's write to the gate.
    fn shared_depth(&self) -> usize {
        self.depth.load(SeqCst) as usize
    }
}
