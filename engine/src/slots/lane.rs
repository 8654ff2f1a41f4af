//! One thread's idle slots in one pool: a few cells in front of a Treiber stack.

use std::sync::Arc;
use std::task::Waker;

use super::chore_set::ChoreSet;
use super::fifo::Fifo;
use super::records::Records;
use super::slot::{Slot, SlotClaim};
use super::state::{Kind, SlotFlags, State, Tag};
use crate::sync::{Events, IndexStack, Parker};
use crate::sys::{Acquire, AtomicBool, AtomicPtr, AtomicU32, Relaxed, Release, SeqCst};

/// Seven pointers and their count fill a cache line.
const CELLS: usize = if cfg!(loom) { 1 } else { 7 };

/// `cells[..depth]` point to the newest idle slots, newest last, and older ones are in `stack`.
/// A cell is only a hint: its slot may have been stolen or evicted since.
///
/// Only the lane's thread, its *owner*, writes `cells` and `depth`, so it reads them Relaxed. Its
/// Release stores pair with a thief's Acquire loads, and come before [`Slot::publish_idle`].
#[repr(C, align(128))]
pub(crate) struct Lane {
    cells: [AtomicPtr<Slot>; CELLS],
    depth: AtomicU32,
    /// The lane's position in its pool, by which a slot's state names it.
    pub index: u32,
    pub idle: Tag,
    pub leased: Tag,
    /// The events that stand for chores which a call on this pool should do.
    pub chore_events: Events,
    pub parker: Arc<Parker>,
    pub(super) stack: IndexStack,
    /// In an oldest-first pool this has every idle slot, in place of the cells and the stack.
    pub fifo: Fifo,
    /// Wakes the owner through its parker.
    pub waker: Waker,
    pub chores: ChoreSet,
    /// The lane is being emptied. Relaxed: only the owner writes it, and for others it is a hint.
    pub is_ending: AtomicBool,
    /// The owner's pinned operations that hold neither a slot nor a place in the queue.
    pub paused_ops: AtomicU32,
    /// The kernel's id of the owner.
    pub thread: u32,
}

impl Lane {
    pub fn new(index: u32, chore_events: Events, parker: Arc<Parker>) -> Self {
        Self {
            cells: Default::default(),
            depth: AtomicU32::default(),
            index,
            idle: Tag::new(Kind::Idle, index),
            leased: Tag::new(Kind::Leased, index),
            chore_events,
            waker: parker.clone().into(),
            parker,
            stack: IndexStack::default(),
            fifo: Fifo::default(),
            chores: ChoreSet::default(),
            is_ending: AtomicBool::default(),
            paused_ops: AtomicU32::default(),
            thread: rustix::thread::gettid().as_raw_pid() as u32,
        }
    }

    pub fn tag(&self, kind: Kind) -> Tag {
        Tag::new(kind, self.index)
    }

    /// Which of `chore_events` are raised. The chores may be in any pool.
    #[inline]
    pub fn raised_chore_events(&self) -> Events {
        self.parker.events() & self.chore_events
    }

    /// Whether the owner should do its chores before it goes on in this pool.
    pub fn must_do_chores(&self) -> bool {
        !self.raised_chore_events().is_empty()
    }

    #[inline]
    fn depth(&self) -> usize {
        self.depth.load(Relaxed) as usize
    }

    #[inline]
    fn set_depth(&self, depth: usize) {
        self.depth.store(depth as u32, Release);
    }

    /// `depth`, for another thread. `SeqCst` keeps the read after that thread's write to the pool
    /// flags.
    fn shared_depth(&self) -> usize {
        self.depth.load(SeqCst) as usize
    }

    fn cell(&self, at: usize) -> Option<&Slot> {
        // SAFETY: a cell is null or points to a record, and the caller's pool keeps those alive.
        unsafe { self.cells[at].load(Acquire).as_ref() }
    }

    /// The slots that the cells point to, oldest first, whoever has them now. Owner only.
    pub(super) fn cells(&self) -> impl DoubleEndedIterator<Item = &Slot> {
        (0..self.depth()).filter_map(|at| self.cell(at))
    }

    /// Leases the slot in the newest cell. Owner only.
    #[inline]
    pub fn lease_newest(&self) -> Option<SlotClaim> {
        let top = self.depth().wrapping_sub(1);
        // SAFETY: the owner filled every cell below `depth`, and its pool keeps the records alive.
        let slot = unsafe { &*self.cells.get(top)?.load(Relaxed) };
        let idle = slot.state();
        let leased = idle.step(Kind::Idle, Kind::Leased);
        if idle.tag() != self.idle || !slot.compare_and_swap(idle, leased) {
            return None;
        }
        self.set_depth(top);
        slot.stats().count_lease();
        Some(SlotClaim::new(slot, leased))
    }

    /// Returns one of this lane's own leases to a free cell. Owner only.
    #[inline]
    pub fn return_lease(&self, lease: SlotClaim) -> bool {
        let idle = lease.state.step(Kind::Leased, Kind::Idle);
        lease.state.tag() == self.leased && self.push_cell(lease) && {
            // If the lease turns out to be stale, the slow path corrects this flag.
            lease.slot().stats().set_idle(true);
            lease.slot().publish_idle(lease.state, idle)
        }
    }

    /// Points the next cell to a slot. False if the cells are full.
    #[inline]
    fn push_cell(&self, claim: SlotClaim) -> bool {
        let depth = self.depth();
        let Some(cell) = self.cells.get(depth) else { return false };
        cell.store(claim.slot.as_ptr(), Release);
        self.set_depth(depth + 1);
        true
    }

    /// Makes a slot this lane's newest idle one. Owner only. False if the claim is outdated.
    pub fn push(&self, claim: SlotClaim) -> bool {
        if !self.push_cell(claim) {
            self.spill();
            self.push_cell(claim);
        }
        claim.transition(self.idle).is_some()
    }

    /// Moves the cells' slots to the stack. A thief can miss a slot on its way, so the caller looks
    /// for waiters afterwards, as it does after making any slot idle.
    fn spill(&self) {
        let link = |state: State| (state.tag() == self.idle).then(|| state.with(SlotFlags::LINKED));
        for slot in self.cells().filter(|slot| slot.update(link).is_some()) {
            self.stack.push(slot.index, &slot.link);
        }
        self.set_depth(0);
    }

    fn claim_cell(&self, at: usize, tag: Tag) -> Option<SlotClaim> {
        self.cell(at)?.claim(tag, |state| state.tag() == self.idle)
    }

    /// Takes the idle slot that is next in turn, for `tag`. Owner only.
    pub fn pop(&self, records: &Records, tag: Tag) -> Option<SlotClaim> {
        for at in (0..self.depth()).rev() {
            let claim = self.claim_cell(at, tag);
            self.set_depth(at);
            if claim.is_some() {
                return claim;
            }
        }
        let mut fifo = std::iter::from_fn(|| self.fifo.pop(records));
        records.take(&self.stack, tag).or_else(|| fifo.find_map(|slot| records.unlink(slot, tag)))
    }

    /// Takes an idle slot for another thread, away from the end that the owner is using.
    pub fn steal(&self, records: &Records, tag: Tag) -> Option<SlotClaim> {
        let from_cells = || (0..self.shared_depth()).find_map(|at| self.claim_cell(at, tag));
        records.take(&self.stack, tag).or_else(from_cells)
    }

    /// False only if the lane has no idle slot. It reads the cells before the stack, as slots move
    /// in that direction.
    pub fn may_have_idle(&self) -> bool {
        self.shared_depth() > 0 || !self.stack.is_empty() || !self.fifo.is_empty()
    }
}
