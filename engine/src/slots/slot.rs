//! A slot's record, and a claim on it.

use std::ptr::{self, NonNull};

use super::state::{State, Tag};
use crate::metrics::SlotStats;
use crate::sync::Link;
use crate::sys::{self, AtomicPtr, AtomicU32, AtomicU64, Relaxed, SeqCst};
use crate::types::Resource;

/// One cache line, which on the fast path only the slot's holder writes.
///
/// Every field but `state` is Relaxed: the holder writes it, and publishes it with its next
/// compare-and-swap of `state`.
#[derive(Default)]
#[repr(align(64))]
pub(crate) struct Slot {
    state: AtomicU64,
    resource: AtomicPtr<()>,
    /// Points to `own_stats`, or to the permit's in the shared budget. loom does not model it.
    stats: std::sync::atomic::AtomicPtr<SlotStats>,
    pub own_stats: SlotStats,
    /// The permit's index in the shared budget.
    permit: AtomicU32,
    pub(super) link: Link,
    pub index: u32,
    /// When the resource's lifetime ends.
    pub expires_at: AtomicU64,
    /// The breaker's round that the lease is a probe of. It is 0 for any other lease, and between
    /// leases.
    pub probe: AtomicU32,
}

#[cfg(not(loom))]
const _: () = assert!(size_of::<Slot>() == 64);

impl Slot {
    /// A boxed record, which must never be moved.
    pub fn allocate(index: u32) -> *mut Self {
        let slot = Box::into_raw(Box::new(Self { index, ..Self::default() }));
        // SAFETY: the box is new.
        unsafe { (*slot).use_own_stats() };
        slot
    }

    /// # Safety
    /// `stats` must live for as long as the record is used.
    pub(super) unsafe fn use_shared_permit(&self, permit: u32, stats: &SlotStats) {
        self.permit.store(permit, Relaxed);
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
        self.permit.load(Relaxed)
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

    /// Applies `change` to the state unless it declines, and gives the new state.
    pub fn update(&self, change: impl Fn(State) -> Option<State>) -> Option<State> {
        let mut after = None;
        let _ = self.state.fetch_update(SeqCst, SeqCst, |word| {
            after = change(State(word));
            after.map(|state| state.0)
        });
        after
    }

    /// Takes the slot and gives it `tag`, if its state passes `test`.
    pub fn claim(&self, tag: Tag, test: impl Fn(State) -> bool) -> Option<SlotClaim> {
        loop {
            let before = Some(self.state()).filter(|&state| test(state))?;
            if let Some(claim) = self.try_claim(before, before.next(tag)) {
                return Some(claim);
            }
        }
    }

    /// One compare-and-swap that also keeps the idle flag in `SlotStats` true. It writes the flag
    /// while the caller is the holder: before it gives the slot up, or after it has taken it.
    #[inline]
    pub(super) fn try_claim(&self, from: State, to: State) -> Option<SlotClaim> {
        let (was_idle, is_idle) = (from.kind().counts_as_idle(), to.kind().counts_as_idle());
        if is_idle && !was_idle {
            self.stats().set_idle(true);
        }
        let swap = if to.is_idle() { Self::publish_idle } else { Self::compare_and_swap };
        if !swap(self, from, to) {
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

    pub fn index(&self) -> u32 {
        self.slot().index
    }

    pub fn is_current(self) -> bool {
        self.slot().state().same_generation(self.state)
    }

    /// Gives the slot a new tag. `None` if this claim is outdated.
    pub fn transition(self, tag: Tag) -> Option<Self> {
        self.slot().claim(tag, |state| state.same_generation(self.state))
    }
}
