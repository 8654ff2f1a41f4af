//! One thread's idle slots in one pool: its cells, in front of a Treiber stack.

use std::sync::Arc;
use std::task::Waker;

use super::bias::{Bias, Biases};
use super::cells::{Cells, Top, View};
use super::chore_set::ChoreSet;
use super::records::Records;
use super::slot::{Freshness, Slot, SlotClaim};
use super::state::{Kind, SlotFlags, State, Tag};
use crate::sync::{Events, IndexStack, Parker};
use crate::sys::{self, AtomicBool, AtomicU32, Nanos, Relaxed, SeqCst, likely};
use crate::types::{Clock, Config};

/// A new lane's cells fill a cache line. A thief searches this many without moving their start.
const CELLS: u32 = if cfg!(loom) { 1 } else { 8 };

/// An oldest-first lane works its way through its cells, and is compacted at their end.
const OLDEST_FIRST_CELLS: u32 = if cfg!(loom) { 2 } else { 64 };

/// How a lane has taken a lease back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Returned {
    Yes,
    /// The slot is idle, and the owner has to call [`Lane::settle`] and then look for waiters.
    Unsettled,
    No,
}

/// The lane's thread is its *owner*. The cells grow to hold as many slots as the owner uses. Slots
/// that it only returns for other threads overflow to the stack, which only a portable pool needs.
#[repr(C, align(128))]
pub(crate) struct Lane {
    // The fast path uses the fields down to `leased`.
    pub parker: Arc<Parker>,
    biased_idle: Tag,
    biased_leased: Tag,
    cells: Cells,
    pub bias: Bias,
    pub idle: Tag,
    pub leased: Tag,

    /// The events that stand for chores which a call on this pool should do.
    pub chore_events: Events,
    /// The lane's position in its pool, by which a slot's state names it.
    pub index: u32,
    is_portable: bool,
    is_oldest_first: bool,
    /// The owner has taken a lease. Relaxed: only the owner uses it.
    has_acquired: std::sync::atomic::AtomicBool,
    /// A cell of an oldest-first lane may point to a free record. Relaxed: only the owner uses it.
    is_out_of_order: std::sync::atomic::AtomicBool,
    /// The owner's latest reading of the clock, for deciding on barging. Relaxed: only the owner
    /// uses it.
    last_time: std::sync::atomic::AtomicU64,
    stack: IndexStack,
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

/// Tells other members whether a slot is idle. Always true, so that it can end a condition.
#[inline(always)]
fn show_idle(slot: &Slot, is_idle: bool) -> bool {
    slot.stats().set_idle(is_idle);
    true
}

/// An `is_open` argument says whether the pool's flags allow the fast path.
impl Lane {
    pub fn new(index: u32, config: &Config, chore_events: Events, parker: Arc<Parker>) -> Self {
        let (idle, leased) = (Tag::new(Kind::Idle, index), Tag::new(Kind::Leased, index));
        Self {
            cells: Cells::new(if config.oldest_first { OLDEST_FIRST_CELLS } else { CELLS }),
            bias: Bias::new(config.name.is_some()),
            idle,
            leased,
            biased_idle: idle.with(SlotFlags::BIASED),
            biased_leased: leased.with(SlotFlags::BIASED),
            chore_events,
            waker: parker.clone().into(),
            parker,
            index,
            is_portable: config.portable,
            is_oldest_first: config.oldest_first,
            has_acquired: false.into(),
            is_out_of_order: false.into(),
            last_time: 0.into(),
            stack: IndexStack::default(),
            chores: ChoreSet::default(),
            is_ending: AtomicBool::default(),
            paused_ops: AtomicU32::default(),
            thread: rustix::thread::gettid().as_raw_pid() as u32,
        }
    }

    #[inline]
    pub fn tag(&self, kind: Kind) -> Tag {
        Tag::new(kind, self.index)
    }

    /// Whether the owner should do its chores, which may be in any pool, before it goes on here.
    #[inline]
    pub fn must_do_chores(&self) -> bool {
        self.parker.events().intersects(self.chore_events)
    }

    /// Reads the clock. Owner only.
    #[inline]
    pub fn now(&self, clock: &Clock) -> Nanos {
        let now = clock.now();
        self.last_time.store(now, Relaxed);
        now
    }

    /// What [`now`](Self::now) gave last. Owner only.
    #[inline]
    pub fn last_time(&self) -> Nanos {
        self.last_time.load(Relaxed)
    }

    /// Leases the slot in the newest cell, if it passes `test`. Owner only.
    #[inline(always)]
    pub fn lease_newest(
        &self,
        is_open: impl Fn() -> bool + Copy,
        test: fn(&Slot) -> bool,
    ) -> Option<SlotClaim> {
        let (slot, below) = self.cells.newest()?;
        self.lease(is_open, slot, test).inspect(|_| self.cells.set_top(below))
    }

    /// Leases the slot that is next in turn, if it passes `test`. Owner only.
    #[inline(always)]
    pub fn lease_next(
        &self,
        is_open: impl Fn() -> bool + Copy,
        test: fn(&Slot) -> bool,
    ) -> Option<SlotClaim> {
        if likely(!self.is_oldest_first) {
            return self.lease_newest(is_open, test);
        }
        let at = self.cells.start();
        self.lease(is_open, self.cells.get(at)?, test).inspect(|_| self.cells.set_start(at + 1))
    }

    /// A biased lane of an unnamed pool does not ask `is_open`, since setting a flag revokes the bias.
    #[inline(always)]
    fn lease(
        &self,
        is_open: impl Fn() -> bool + Copy,
        slot: &Slot,
        test: fn(&Slot) -> bool,
    ) -> Option<SlotClaim> {
        let idle = slot.state();
        let leased = idle.leased(Kind::Idle);
        let is_leased = if !likely(test(slot)) {
            false
        } else if likely(idle.tag() == self.biased_idle) {
            let if_shared = || is_open() && show_idle(slot, false);
            self.bias.exclusively(slot, if_shared, || slot.store(leased))
        } else {
            let swap = || slot.compare_and_swap(idle, leased);
            idle.tag() == self.idle && is_open() && swap() && show_idle(slot, false)
        };
        is_leased.then(|| SlotClaim::new(slot, leased))
    }

    /// Gives one of this lane's own leases its next generation, which outdates its copies. Owner
    /// only.
    #[inline(always)]
    pub fn renew(&self, lease: SlotClaim) -> Option<SlotClaim> {
        let (slot, next) = (lease.slot(), lease.state.leased(Kind::Leased));
        let is_renewed = if likely(lease.state.tag() == self.biased_leased) {
            slot.state() == lease.state && self.bias.exclusively(slot, || true, || slot.store(next))
        } else {
            lease.state.tag() == self.leased && slot.compare_and_swap(lease.state, next)
        };
        is_renewed.then(|| SlotClaim::new(slot, next))
    }

    /// Returns a lease to a free cell, if its state has no flag but `BIASED`. Owner only.
    #[inline(always)]
    pub fn return_lease(&self, is_open: impl Fn() -> bool + Copy, lease: SlotClaim) -> Returned {
        match likely(lease.state.has(SlotFlags::BIASED)) {
            true => self.return_biased(is_open, lease),
            false => self.return_unbiased(is_open, lease),
        }
    }

    /// [`return_lease`](Self::return_lease) with plain stores, or not at all.
    #[inline(always)]
    pub fn return_biased(&self, is_open: impl Fn() -> bool + Copy, lease: SlotClaim) -> Returned {
        let slot = lease.slot();
        let is_own = likely(lease.state.tag() == self.biased_leased);
        let is_current = || likely(slot.state() == lease.state);
        let Some(room) = self.cells.room().filter(|_| is_own && is_current()) else {
            return Returned::No;
        };
        let stores = || {
            // SAFETY: the cells have not changed since.
            unsafe { self.cells.push(room, slot) };
            slot.store(lease.state.returned());
        };
        match self.bias.exclusively(slot, || is_open() && show_idle(slot, true), stores) {
            // An intruder that has come meanwhile has taken the slot for leased.
            true if self.bias.is_on_and(is_open) => Returned::Yes,
            true => Returned::Unsettled,
            false => Returned::No,
        }
    }

    #[inline(always)]
    fn return_unbiased(&self, is_open: impl Fn() -> bool + Copy, lease: SlotClaim) -> Returned {
        let slot = lease.slot();
        let is_own = || lease.state.tag() == self.leased || self.takes_over(lease);
        let is_current = || slot.state() == lease.state && slot.freshness() != Freshness::INVALID;
        let may_return = is_open() && is_current() && is_own();
        let Some(room) = self.cells.room().filter(|_| may_return) else { return Returned::No };
        // SAFETY: the cells have not changed since.
        unsafe { self.cells.push(room, slot) };
        // If the lease turns out to be stale, the slow path corrects this flag.
        show_idle(slot, true);
        let tag = if self.bias.is_on() { self.biased_idle } else { self.idle };
        if !slot.publish_idle(lease.state, lease.state.next_exactly(tag)) {
            Returned::No
        } else if self.bias.count_hit() || self.is_newest_hidden() || !is_open() {
            Returned::Unsettled
        } else {
            Returned::Yes
        }
    }

    /// Whether a lease that has changed threads may come to this lane.
    #[inline(always)]
    fn takes_over(&self, lease: SlotClaim) -> bool {
        self.is_portable && lease.state.is_plain_lease() && {
            lease.slot().stats().set_thread(self.thread);
            self.bias.restart_streak();
            true
        }
    }

    /// Whether thieves have moved the start past the newest cell.
    #[inline(always)]
    fn is_newest_hidden(&self) -> bool {
        let start = self.cells.start();
        start != 0 && start >= self.cells.end()
    }

    /// Makes what a fast release did visible to every thief, and gives the lane its bias if it has
    /// earned that. Says whether it did the latter. Owner only.
    pub(super) fn settle(&self, biases: &Biases) -> bool {
        sys::fence(SeqCst);
        let is_granted = biases.grant_if_earned(&self.bias);
        // A biased release does not look at the start, so it must be below every cell.
        self.uncover(if is_granted { 0 } else { self.cells.end().saturating_sub(1) });
        is_granted
    }

    /// Shows thieves the cells from `at` on. This must follow the transition that made a slot there
    /// idle: a thief passes a cell and then looks at it, so one of the two sees the other.
    #[inline]
    fn uncover(&self, at: u32) {
        if !self.is_oldest_first && self.cells.start() > at {
            self.cells.set_start(at);
            sys::fence(SeqCst);
        }
    }

    /// Must follow each lease that the owner takes off the fast path.
    #[inline]
    pub fn note_slow_acquire(&self) {
        self.bias.restart_streak();
        self.has_acquired.store(true, Relaxed);
    }

    /// Makes a slot this lane's newest idle one. Owner only. False if the claim is outdated.
    #[inline(always)]
    pub fn push(&self, claim: SlotClaim) -> bool {
        let room = self.cells.room().unwrap_or_else(|| self.make_room());
        // SAFETY: the cells have not changed since.
        unsafe { self.cells.push(room, claim.slot()) };
        claim.slot().stats().set_thread(self.thread);
        let is_idle = claim.transition(self.idle).is_some();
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
        let is_idle = claim.slot().claim(self.idle, test).is_some();
        self.uncover(0);
        is_idle
    }

    /// Whether a slot in `state` is this lane's to lend, from a cell.
    #[inline]
    pub(super) fn has_idle(&self, state: State) -> bool {
        state.without(SlotFlags::BIASED | SlotFlags::IN_CELL).tag() == self.idle
    }

    /// Whether a slot in `state` is away for a check, and counts on keeping its cell.
    fn is_being_checked(&self, state: State) -> bool {
        let is_marked = state.has(SlotFlags::IN_CELL);
        is_marked && state.kind() == Kind::Checking && state.lane() == self.index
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

    /// The slot that is next in turn, if the fast path may have kept an intruder from it and then
    /// have left it idle. Owner only.
    #[inline]
    pub fn passed_over(&self) -> Option<&Slot> {
        let next = || {
            if self.is_oldest_first { self.cells.get(self.cells.start()) } else { self.newest() }
        };
        self.bias.has_been_on().then(next)?.filter(|slot| slot.state().tag() == self.biased_idle)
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
    pub fn steal(&self, records: &Records, tag: Tag) -> Option<SlotClaim> {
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
            _ => records.biases.while_revoked(&self.bias, from_many_cells),
        })
    }

    /// False only if the lane has no idle slot. It reads the cells before the stack, as slots move
    /// in that direction.
    #[inline(always)]
    pub fn may_have_idle(&self) -> bool {
        // SAFETY: another thread can reach a lane only while it is epoch-pinned.
        !unsafe { self.cells.view() }.1.is_empty() || !self.stack.is_empty()
    }

    pub(super) fn bytes(&self) -> usize {
        // SAFETY: as in `may_have_idle`.
        size_of::<Self>() + unsafe { self.cells.view() }.0.bytes()
    }
}
