//! A slot's record, and a claim on it.

use std::ptr::{self, NonNull};

use super::bias::Biases;
use super::state::{SlotFlags, State, Tag};
use crate::metrics::SlotStats;
use crate::sync::Link;
use crate::sys::{self, AtomicBool, AtomicPtr, AtomicU32, AtomicU64, Relaxed, Release, SeqCst};
use crate::types::Resource;

/// Until which second of the coarse clock a resource may be lent with no closer look.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Freshness(u32);

impl Freshness {
    /// The resource was invalidated while its state could not be marked `STALE`.
    pub const INVALID: Self = Self(0);
    /// The resource's lifetime is nearly over, or over.
    pub const EXPIRING: Self = Self(1);
    pub const FOREVER: Self = Self(u32::MAX);

    pub fn until(second: u64) -> Self {
        Self(second.try_into().unwrap_or(u32::MAX)).max(Self::EXPIRING)
    }

    #[inline(always)]
    pub fn lasts(self, now: impl FnOnce() -> u64) -> bool {
        self == Self::FOREVER || now().max(Self::EXPIRING.0.into()) < self.0.into()
    }
}

/// One cache line, which on the fast path only the slot's holder writes.
///
/// The fields but `state`, `freshness` and `is_due_for_check` are Relaxed: the holder writes
/// each, and publishes it with its next change of `state`.
#[derive(Default)]
#[repr(align(64))]
pub(crate) struct Slot {
    state: AtomicU64,
    resource: AtomicPtr<()>,
    /// Points to `own_stats`, or to the permit's in the shared budget. loom does not model it.
    stats: std::sync::atomic::AtomicPtr<SlotStats>,
    pub own_stats: SlotStats,
    /// The exposed address of the pool's [`Biases`].
    biases: usize,
    /// Any thread may lower it.
    freshness: AtomicU32,
    pub index: u32,
    /// For a stack of idle slots.
    pub(super) link: Link,
    /// The permit's index in the shared budget. loom does not model it.
    permit: std::sync::atomic::AtomicU16,
    pub is_due_for_check: AtomicBool,
}

#[cfg(not(loom))]
const _: () = assert!(size_of::<Slot>() == 64);

impl Slot {
    /// A boxed record, which must never be moved.
    ///
    /// # Safety
    /// `biases` must stay where it is for as long as the record is used.
    pub(super) unsafe fn allocate(index: u32, biases: &Biases) -> *mut Self {
        let biases = ptr::from_ref(biases).expose_provenance();
        let freshness = AtomicU32::new(Freshness::FOREVER.0);
        let slot = Box::into_raw(Box::new(Self { index, biases, freshness, ..Self::default() }));
        // SAFETY: the box is new.
        unsafe { (*slot).use_own_stats() };
        slot
    }

    /// The address of the record's [`Records`](super::records::Records), which begin with their
    /// biases.
    #[inline]
    pub fn records_address(&self) -> usize {
        self.biases
    }

    /// # Safety
    /// `stats` must live for as long as the record is used.
    pub(super) unsafe fn use_shared_permit(&self, permit: u32, stats: &SlotStats) {
        self.permit.store(permit as u16, Relaxed);
        self.stats.store(ptr::from_ref(stats).cast_mut(), Relaxed);
        stats.set_idle(false);
    }

    pub(super) fn use_own_stats(&self) {
        self.stats.store(ptr::from_ref(&self.own_stats).cast_mut(), Relaxed);
    }

    #[inline]
    pub fn stats(&self) -> &SlotStats {
        // SAFETY: it points into this record, which never moves, or is as `use_shared_permit`
        // requires.
        unsafe { &*self.stats.load(Relaxed) }
    }

    pub fn permit(&self) -> u32 {
        self.permit.load(Relaxed).into()
    }

    #[inline]
    pub fn resource(&self) -> Resource {
        self.resource.load(Relaxed)
    }

    pub fn set_resource(&self, resource: Resource) {
        self.resource.store(resource, Relaxed);
    }

    #[inline]
    pub fn state(&self) -> State {
        State(self.state.load(SeqCst))
    }

    #[inline(always)]
    pub fn freshness(&self) -> Freshness {
        Freshness(self.freshness.load(SeqCst))
    }

    /// For the holder, as it begins to make a resource. Relaxed, as the other fields are.
    pub fn reset_freshness(&self, freshness: Freshness) {
        self.freshness.store(freshness.0, Relaxed);
    }

    pub fn lower_freshness(&self, freshness: Freshness) {
        if self.freshness() > freshness {
            self.freshness.fetch_min(freshness.0, SeqCst);
        }
    }

    /// For a lane's owner, inside `Bias::exclusively`, and for a fork child. Release
    /// publishes the record, as a compare-and-swap would.
    #[inline(always)]
    pub(super) fn store(&self, state: State) {
        self.state.store(state.0, Release);
    }

    /// `from` must not be `BIASED`, unless the lane's owner has been kept out.
    #[inline]
    pub(super) fn compare_and_swap(&self, from: State, to: State) -> bool {
        self.state.compare_exchange(from.0, to.0, SeqCst, SeqCst).is_ok()
    }

    /// A compare-and-swap to an idle state. The caller has stored what lets others find the slot,
    /// and next looks for waiters, so the fence keeps that look from passing those stores.
    #[inline]
    pub(super) fn publish_idle(&self, from: State, to: State) -> bool {
        let is_swapped = self.compare_and_swap(from, to);
        sys::fence_after_cas();
        is_swapped
    }

    fn biases(&self) -> &Biases {
        // SAFETY: by the contract of `allocate`.
        unsafe { &*ptr::with_exposed_provenance(self.biases) }
    }

    /// Runs `swap`, a compare-and-swap from `state`. `None` if the state is `BIASED`, and its
    /// lane's owner is in the middle of changing it.
    #[inline(always)]
    fn unless_busy<R>(&self, state: State, swap: impl FnOnce() -> R) -> Option<R> {
        if !state.has(SlotFlags::BIASED) {
            return Some(swap());
        }
        self.biases().intrude(state.lane(), self, |is_busy| (!is_busy).then(swap))
    }

    /// Applies `change` to the state unless it declines or the slot is busy, and gives the new
    /// state.
    #[inline]
    pub fn update(&self, change: impl Fn(State) -> Option<State>) -> Option<State> {
        loop {
            let before = self.state();
            let after = change(before)?;
            if self.unless_busy(before, move || self.compare_and_swap(before, after))? {
                return Some(after);
            }
        }
    }

    /// Takes the slot and gives it `tag`, if its state passes `test` and it is not busy.
    #[inline(always)]
    pub fn claim(&self, tag: Tag, test: impl Fn(State) -> bool) -> Option<SlotClaim> {
        loop {
            let before = Some(self.state()).filter(|&state| test(state))?;
            let swap = move || self.try_claim(before, before.next(tag));
            if let Some(claim) = self.unless_busy(before, swap)? {
                return Some(claim);
            }
        }
    }

    /// Invalidates the resource of a busy slot, and says whether the slot was still busy
    /// afterwards. Its lane loses its bias for good, so the slot's next call leaves the fast path
    /// and finds the mark.
    pub fn invalidate_if_busy(&self) -> bool {
        let (state, biases) = (self.state(), self.biases());
        let invalidate = || {
            biases.forbid(state.lane());
            self.lower_freshness(Freshness::INVALID);
            self.unless_busy(state, || ()).is_none() && self.state().has(SlotFlags::BIASED)
        };
        state.has(SlotFlags::BIASED)
            && biases.intrude(state.lane(), self, |is_busy| is_busy && invalidate())
    }

    /// One compare-and-swap that also keeps the idle flag in `SlotStats` true. It writes the flag
    /// while the caller is the holder: before it gives the slot up, or after it has taken it.
    #[inline(always)]
    pub(super) fn try_claim(&self, from: State, to: State) -> Option<SlotClaim> {
        let (was_idle, is_idle) = (from.counts_as_idle(), to.counts_as_idle());
        if is_idle && !was_idle {
            self.stats().set_idle(true);
        }
        let is_swapped = match to.is_idle() {
            true => self.publish_idle(from, to),
            false => self.compare_and_swap(from, to),
        };
        if !is_swapped {
            return None;
        }
        if was_idle && !is_idle {
            self.stats().set_idle(false);
        }
        Some(SlotClaim::new(self, to))
    }
}

/// A slot, and the state in which its holder took it. Copies are harmless: the first copy to make a
/// transition outdates the others.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SlotClaim {
    pub slot: NonNull<Slot>,
    pub state: State,
}

impl SlotClaim {
    #[inline]
    pub fn new(slot: &Slot, state: State) -> Self {
        Self { slot: slot.into(), state }
    }

    #[inline]
    pub fn slot(&self) -> &Slot {
        // SAFETY: records live as long as their pool, and a claim is only used in a method of that
        // pool. The public calls that take a claim back are unsafe, and require this.
        unsafe { self.slot.as_ref() }
    }

    #[inline]
    pub fn index(&self) -> u32 {
        self.slot().index
    }

    #[inline]
    pub fn is_current(self) -> bool {
        self.slot().state().same_generation(self.state)
    }

    /// Gives the slot a new tag. `None` if this claim is outdated.
    #[inline(always)]
    pub fn transition(self, tag: Tag) -> Option<Self> {
        // Mostly the state has no flag, and has not changed.
        let next = self.state.next_exactly(tag);
        if sys::likely(self.state.flags().is_empty() && self.slot().state() == self.state)
            && let Some(claim) = self.slot().try_claim(self.state, next)
        {
            return Some(claim);
        }
        self.transition_with_flags(tag)
    }

    #[inline(never)]
    fn transition_with_flags(self, tag: Tag) -> Option<Self> {
        self.slot().claim(tag, |state| state.same_generation(self.state))
    }
}
