//! A lane's idle slots: its cells, in front of a Treiber stack.
//!
//! The cells grow to hold as many slots as the lane's owner uses. Slots that it only returns for
//! other threads overflow to the stack, which only a portable pool needs.

use super::bias::Bias;
use super::cells::{Cells, Top, View};
use super::records::Records;
use super::slot::{Slot, SlotClaim};
use super::state::{Kind, SlotFlags, State, Tag};
use crate::sync::IndexStack;
use crate::sys::{self, Relaxed, SeqCst};
use crate::types::Config;

/// A new lane's cells fill a cache line. A thief searches this many without moving their start.
const CELLS: u32 = if cfg!(loom) { 1 } else { 8 };

/// An oldest-first lane works its way through its cells, and is compacted at their end.
const OLDEST_FIRST_CELLS: u32 = if cfg!(loom) { 2 } else { 64 };

#[repr(C)]
pub(crate) struct IdleSlots {
    pub(super) cells: Cells,
    /// The tag of the lane's idle slots.
    pub(super) tag: Tag,
    lane: u32,
    pub(super) is_portable: bool,
    pub(super) is_oldest_first: bool,
    /// The owner has taken a lease. Relaxed: only the owner uses it.
    pub(super) has_acquired: std::sync::atomic::AtomicBool,
    /// A cell of an oldest-first lane may point to a free record. Relaxed: only the owner uses it.
    is_out_of_order: std::sync::atomic::AtomicBool,
    stack: IndexStack,
}

impl IdleSlots {
    pub(super) fn new(lane: u32, config: &Config) -> Self {
        Self {
            cells: Cells::new(if config.oldest_first { OLDEST_FIRST_CELLS } else { CELLS }),
            tag: Tag::new(Kind::Idle, lane),
            lane,
            is_portable: config.portable,
            is_oldest_first: config.oldest_first,
            has_acquired: false.into(),
            is_out_of_order: false.into(),
            stack: IndexStack::default(),
        }
    }

    /// Whether thieves have moved the start past the newest cell.
    #[inline(always)]
    pub(super) fn is_newest_hidden(&self) -> bool {
        let start = self.cells.start();
        start != 0 && start >= self.cells.end()
    }

    /// Shows thieves the cells from `at` on. This must follow the transition that made a slot there
    /// idle: a thief passes a cell and then looks at it, so one of the two sees the other.
    #[inline]
    pub(super) fn uncover(&self, at: u32) {
        if !self.is_oldest_first && self.cells.start() > at {
            self.cells.set_start(at);
            sys::fence(SeqCst);
        }
    }

    /// Makes a slot this lane's newest idle one. Owner only. False if the claim is outdated.
    #[inline(always)]
    pub(super) fn push(&self, claim: SlotClaim) -> bool {
        let room = self.cells.room().unwrap_or_else(|| self.make_room());
        // SAFETY: the cells have not changed since.
        unsafe { self.cells.push(room, claim.slot()) };
        let is_idle = claim.transition(self.tag).is_some();
        if self.is_newest_hidden() {
            self.uncover(self.cells.end() - 1);
        }
        is_idle
    }

    /// Makes a slot idle again where it was claimed for a check, so that it keeps its turn. False
    /// if its place has gone meanwhile. Owner only.
    pub fn put_back_in_place(&self, claim: SlotClaim) -> bool {
        let has_place = |state: State| self.is_being_checked(state) || state.has(SlotFlags::LINKED);
        let test = |state: State| state.same_generation(claim.state) && has_place(state);
        let is_idle = claim.slot().claim(self.tag, test).is_some();
        self.uncover(0);
        is_idle
    }

    /// Whether a slot in `state` is this lane's to lend, from a cell.
    #[inline]
    pub(super) fn has_idle(&self, state: State) -> bool {
        state.without(SlotFlags::BIASED | SlotFlags::IN_CELL).tag() == self.tag
    }

    /// Whether a slot in `state` is away for a check, and counts on keeping its cell.
    fn is_being_checked(&self, state: State) -> bool {
        let is_marked = state.has(SlotFlags::IN_CELL);
        is_marked && state.kind() == Kind::Checking && state.lane() == self.lane
    }

    /// Must precede the dropping of a cell whose slot is not idle.
    #[inline]
    fn drop_stale_cell(&self, slot: &Slot) {
        slot.update(|it| self.is_being_checked(it).then(|| it.without(SlotFlags::IN_CELL)));
    }

    /// The owner's cells begin at the start, unless thieves may have moved that.
    fn first_cell(&self) -> u32 {
        if self.is_oldest_first { self.cells.start() } else { 0 }
    }

    /// Leaves at least half of the cells free. A thief can miss a slot on its way, so the caller
    /// looks for waiters afterwards, as it does after making any slot idle.
    #[cold]
    fn make_room(&self) -> Top {
        let is_crowded = || self.cells.end() > self.cells.capacity() / 2;
        let is_live = |state| self.has_idle(state) || self.is_being_checked(state);
        self.cells.retain(self.first_cell(), |slot| is_live(slot.state()));
        if is_crowded() && self.is_portable && !self.has_acquired.load(Relaxed) {
            self.spill();
        } else if is_crowded() {
            self.compact();
            is_crowded().then(|| self.cells.grow());
        }
        self.cells.room().expect("half of the cells are free")
    }

    /// Owner only.
    pub fn note_out_of_order(&self) {
        self.is_out_of_order.store(true, Relaxed);
    }

    /// Says whether it has compacted, and then the caller looks for waiters. Owner only.
    pub fn compact_if_out_of_order(&self) -> bool {
        self.is_out_of_order.swap(false, Relaxed).then(|| self.compact()).is_some()
    }

    /// Drops the stale cells, and all but the newest of those that point to the same slot. A thief
    /// can miss a slot on its way, so the caller looks for waiters afterwards. Owner only.
    fn compact(&self) {
        let is_marked = |state: State| self.has_idle(state) && state.has(SlotFlags::IN_CELL);
        let mark =
            |it: State| (self.has_idle(it) && !is_marked(it)).then(|| it.with(SlotFlags::IN_CELL));
        self.cells.retain_newest_first(self.first_cell(), |slot| {
            slot.update(mark).is_some() || self.is_being_checked(slot.state())
        });
        for slot in self.cells.iter(0) {
            slot.update(|it| is_marked(it).then(|| it.without(SlotFlags::IN_CELL)));
        }
        sys::fence(SeqCst);
    }

    /// Moves the cells' slots to the stack.
    fn spill(&self) {
        let linked = |state: State| state.without(SlotFlags::BIASED).with(SlotFlags::LINKED);
        for slot in self.cells.iter(0) {
            match slot.update(|state| self.has_idle(state).then(|| linked(state))) {
                Some(_) => self.stack.push(slot.index, &slot.link),
                None => self.drop_stale_cell(slot),
            }
        }
        self.cells.clear();
    }

    /// The slot that was made idle last, whoever has it now. Owner only.
    pub fn newest(&self) -> Option<&Slot> {
        self.cells.newest().map(|(slot, _)| slot)
    }

    /// The first result of `take` on the cells of an oldest-first lane, up to the oldest idle slot.
    /// This drops the cells on the way. Owner only.
    pub(super) fn drain_stale<R>(&self, take: impl Fn(&Slot) -> Option<R>) -> Option<R> {
        while let at = self.cells.start()
            && let Some(slot) = self.cells.get(at).filter(|_| self.is_oldest_first)
            && let state = slot.state()
            && !self.has_idle(state)
            && !self.is_being_checked(state)
        {
            self.cells.set_start(at + 1);
            if let Some(result) = take(slot) {
                return Some(result);
            }
        }
        None
    }

    /// Takes the idle slot that is next in turn, for `tag`. Owner only.
    #[inline(always)]
    pub fn pop(&self, records: &Records, tag: Tag) -> Option<SlotClaim> {
        let take = |slot: &Slot| {
            let claim = slot.claim(tag, |state| self.has_idle(state));
            claim.is_none().then(|| self.drop_stale_cell(slot));
            claim
        };
        loop {
            let claim = if self.is_oldest_first {
                let at = self.cells.start();
                let claim = take(self.cells.get(at)?);
                self.cells.set_start(at + 1);
                claim
            } else if let Some((slot, below)) = self.cells.newest() {
                let claim = take(slot);
                self.cells.set_top(below);
                claim
            } else {
                return records.take(&self.stack, tag);
            };
            if claim.is_some() {
                return claim;
            }
        }
    }

    /// Takes an idle slot for another thread, away from the end that the owner is using.
    pub fn steal(&self, records: &Records, bias: &Bias, tag: Tag) -> Option<SlotClaim> {
        // SAFETY: as in `may_have_idle`.
        let view = || unsafe { self.cells.view() };
        let claim = |cells: View<'_>, at| cells.get(at)?.claim(tag, |it| self.has_idle(it));
        let from_many_cells = || loop {
            let at = view().1.next()?;
            if self.cells.pass(at) {
                sys::fence_after_cas();
                if let Some(claim) = claim(view().0, at) {
                    return Some(claim);
                }
            }
        };
        records.take(&self.stack, tag).or_else(|| match view() {
            (cells, mut few) if few.len() <= CELLS as usize => few.find_map(|at| claim(cells, at)),
            _ => records.biases.while_revoked(bias, from_many_cells),
        })
    }

    /// False only if the lane has no idle slot. It reads the cells before the stack, as slots move
    /// in that direction.
    #[inline(always)]
    pub fn may_have_idle(&self) -> bool {
        // SAFETY: another thread can reach a lane only while it is epoch-pinned.
        !unsafe { self.cells.view() }.1.is_empty() || !self.stack.is_empty()
    }

    /// The slot in the cell that is next in turn, whoever has it now. Owner only.
    pub(super) fn next(&self) -> Option<&Slot> {
        if self.is_oldest_first { self.cells.get(self.cells.start()) } else { self.newest() }
    }

    pub(super) fn bytes(&self) -> usize {
        // SAFETY: as in `may_have_idle`.
        unsafe { self.cells.view() }.0.bytes()
    }
}
