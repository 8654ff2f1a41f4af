//! A lane's idle slots in an oldest-first pool. Such a pool is pinned, so nobody steals from it.

use super::records::Records;
use super::slot::{Slot, SlotClaim};
use super::state::{Kind, SlotFlags, Tag};
use crate::sys::{AtomicU32, Relaxed, Release, SeqCst};

/// A list through the records' links; each end is `index + 1` or 0. A record in the list is
/// `LINKED`, and may have been evicted since it was added.
///
/// Only the lane's thread writes the list, so its own reads are Relaxed. Other threads only ask
/// whether the list is empty, and `head` is ordered for them as a lane's `depth` is.
#[derive(Default)]
pub(crate) struct Fifo {
    head: AtomicU32,
    tail: AtomicU32,
}

impl Fifo {
    pub fn is_empty(&self) -> bool {
        self.head.load(SeqCst) == 0
    }

    #[inline]
    pub(super) fn oldest<'a>(&self, records: &'a Records) -> Option<&'a Slot> {
        Some(records.get(self.head.load(Relaxed).checked_sub(1)?))
    }

    pub(super) fn newest<'a>(&self, records: &'a Records) -> Option<&'a Slot> {
        (!self.is_empty()).then(|| records.get(self.tail.load(Relaxed) - 1))
    }

    /// Removes the oldest record. Its `LINKED` flag is still set.
    #[inline]
    pub(super) fn pop<'a>(&self, records: &'a Records) -> Option<&'a Slot> {
        self.oldest(records).inspect(|slot| self.head.store(slot.link.next(), Release))
    }

    /// Appends a record if `link` succeeds in making it `LINKED`. By the time that `link` runs,
    /// other threads no longer see the list as empty.
    #[inline]
    pub(super) fn push(&self, records: &Records, slot: &Slot, link: impl FnOnce() -> bool) -> bool {
        let (was_empty, name) = (self.head.load(Relaxed) == 0, slot.index + 1);
        if was_empty {
            self.head.store(name, Release);
        }
        let is_linked = link();
        if is_linked {
            slot.link.set_next(0);
            if !was_empty {
                records.get(self.tail.load(Relaxed) - 1).link.set_next(name);
            }
            self.tail.store(name, Relaxed);
        } else if was_empty {
            self.head.store(0, Release);
        }
        is_linked
    }

    /// Leases the oldest slot, if its tag is `idle`.
    #[inline]
    pub fn lease_oldest(&self, records: &Records, idle: Tag) -> Option<SlotClaim> {
        let slot = self.oldest(records)?;
        let before = slot.state();
        let leased = before.step(Kind::Idle, Kind::Leased).without(SlotFlags::LINKED);
        (before.tag() == idle.with(SlotFlags::LINKED) && slot.compare_and_swap(before, leased))
            .then(|| {
                self.head.store(slot.link.next(), Release);
                slot.stats().count_lease();
                SlotClaim::new(slot, leased)
            })
    }

    /// Takes a lease back, unless its state has changed.
    #[inline]
    pub fn return_lease(&self, records: &Records, lease: SlotClaim) -> bool {
        let idle = lease.state.step(Kind::Leased, Kind::Idle).with(SlotFlags::LINKED);
        self.push(records, lease.slot(), || {
            lease.slot().stats().set_idle(true);
            lease.slot().publish_idle(lease.state, idle)
        })
    }
}
