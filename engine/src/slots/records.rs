//! Where a pool's slot records live. A record is reused, and freed only with its pool.

use super::slot::{Slot, SlotClaim};
use super::state::{Kind, SlotFlags, Tag};
use crate::metrics::SlotStats;
use crate::sync::{IndexStack, Link, SegmentedVec};
use crate::sys::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, SeqCst};

/// A record, and the fields that are kept off its cache line.
#[derive(Default)]
pub(super) struct Entry {
    slot: AtomicPtr<Slot>,
    /// For the free list. The record's own link may be in use at the same time.
    free_link: Link,
    pub is_due_for_check: AtomicBool,
    /// When a reserved lease's grace ends. Relaxed: the compare-and-swap that reserves the slot
    /// publishes it, and whoever reads a later reservation's time fails its own compare-and-swap.
    pub reserved_until: AtomicU64,
}

impl Entry {
    fn slot(&self) -> Option<&Slot> {
        // SAFETY: a published record is freed only with its entry.
        unsafe { self.slot.load(SeqCst).as_ref() }
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        let slot = self.slot.load(SeqCst);
        if !slot.is_null() {
            // SAFETY: the record came from `Box::into_raw`, and its pool is gone.
            drop(unsafe { Box::from_raw(slot) });
        }
    }
}

/// A resource may be destroyed while its record is linked deep in a stack, from which it cannot be
/// removed. A portable pool reuses such a record at once: whoever pops it later finds the slot of
/// another resource, and may take that. In a pinned pool that slot could be another thread's, so
/// there a record becomes free only once it is both vacant and unlinked.
#[derive(Default)]
pub(crate) struct Records {
    entries: SegmentedVec<Entry>,
    len: AtomicU32,
    free: IndexStack,
    is_portable: bool,
}

impl Records {
    pub(super) fn new(is_portable: bool) -> Self {
        Self { is_portable, ..Self::default() }
    }

    /// A record whose index came from a stack or a grant.
    #[inline]
    pub fn get(&self, index: u32) -> &Slot {
        self.find(index).expect("an index is shared only after its record")
    }

    #[inline]
    pub fn find(&self, index: u32) -> Option<&Slot> {
        self.entries.find(index)?.slot()
    }

    pub(super) fn entry(&self, slot: &Slot) -> &Entry {
        self.entries.get(slot.index)
    }

    pub fn len(&self) -> u32 {
        self.len.load(SeqCst)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Slot> {
        self.entries.iter().filter_map(Entry::slot)
    }

    /// A record for a permit that the caller has taken. `shared` is that permit's index and
    /// statistics, if it is a shared budget's.
    ///
    /// # Safety
    /// The statistics must live for as long as the records are used.
    pub unsafe fn occupy(&self, tag: Tag, shared: Option<(u32, &SlotStats)>) -> SlotClaim {
        let free = self.free.pop(|index| &self.entries.get(index).free_link);
        let slot = free.map_or_else(|| self.allocate(), |index| self.get(index));
        let claim = slot.claim(tag, |_| true).expect("unconditional");
        if let Some((permit, stats)) = shared {
            // SAFETY: passed on from the caller.
            unsafe { slot.use_shared_permit(permit, stats) };
        }
        claim
    }

    #[cold]
    fn allocate(&self) -> &Slot {
        let index = self.len.fetch_add(1, SeqCst);
        self.entries.get(index).slot.store(Slot::allocate(index), SeqCst);
        self.get(index)
    }

    /// Gives up a record, and leaves its permit to the caller. False if the claim is outdated.
    pub fn vacate(&self, claim: SlotClaim) -> bool {
        claim.slot().use_own_stats();
        let Some(vacant) = claim.transition(Tag::VACANT) else { return false };
        if self.is_portable || !vacant.state.has(SlotFlags::LINKED) {
            self.recycle(vacant.slot());
        }
        true
    }

    fn recycle(&self, slot: &Slot) {
        self.free.push(slot.index, &self.entry(slot).free_link);
    }

    /// Pops the top record of a stack of idle slots. Its `LINKED` flag is still set.
    pub(super) fn pop(&self, stack: &IndexStack) -> Option<&Slot> {
        stack.pop(|index| &self.get(index).link).map(|index| self.get(index))
    }

    /// Clears `LINKED` after a pop, and takes the slot for `tag` if it is still idle.
    pub(super) fn unlink(&self, slot: &Slot, tag: Tag) -> Option<SlotClaim> {
        loop {
            let before = slot.state();
            let after = if before.is_idle() { before.next(tag) } else { before };
            if let Some(claim) = slot.try_claim(before, after.without(SlotFlags::LINKED)) {
                if !self.is_portable && after.kind() == Kind::Vacant {
                    self.recycle(slot);
                }
                return before.is_idle().then_some(claim);
            }
        }
    }

    /// Pops until it finds a slot that is still idle, and takes that for `tag`.
    pub(super) fn take(&self, stack: &IndexStack, tag: Tag) -> Option<SlotClaim> {
        loop {
            if let Some(claim) = self.unlink(self.pop(stack)?, tag) {
                return Some(claim);
            }
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.entries.bytes() + self.len() as usize * size_of::<Slot>()
    }

    /// Outdates every claim, and leaks the records, since inherited claims still point to them.
    pub(super) fn reset_after_fork(&self) {
        for slot in self.iter() {
            slot.use_own_stats();
            slot.claim(Tag::VACANT, |_| true);
        }
        self.entries.reset_after_fork();
        self.len.store(0, SeqCst);
        self.free.reset_after_fork();
    }
}
