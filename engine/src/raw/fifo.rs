//! The idle slots of a lane in an oldest-first pool, which is pinned: only the worker takes them.

use super::slot::{Held, Kind, LINKED, Slot, State, Tag};
use super::slots::Slots;
use crate::sys::{AtomicU32, Relaxed, Release, SeqCst};

/// A list through the records' links, each `index + 1` or 0. A record in it is `LINKED`, and may
/// have been marked since. Only the worker writes it, Relaxed; others only ask if it is empty, and
/// that is ordered as a lane's `depth` is.
#[derive(Default)]
pub(super) struct Fifo {
    head: AtomicU32,
    tail: AtomicU32,
}

impl Fifo {
    pub fn is_empty(&self) -> bool {
        self.head.load(SeqCst) == 0
    }

    #[inline]
    pub fn oldest<'a>(&self, slots: &'a Slots) -> Option<&'a Slot> {
        Some(slots.get(self.head.load(Relaxed).checked_sub(1)?))
    }

    pub fn newest<'a>(&self, slots: &'a Slots) -> Option<&'a Slot> {
        (!self.is_empty()).then(|| slots.get(self.tail.load(Relaxed) - 1))
    }

    /// Unlinks the oldest record. Its `LINKED` flag is still set.
    #[inline]
    pub fn pop<'a>(&self, slots: &'a Slots) -> Option<&'a Slot> {
        self.oldest(slots).inspect(|slot| self.head.store(slot.link.next(), Release))
    }

    /// Appends a record if `link` succeeds in making it `LINKED`. The list is not empty by then.
    #[inline]
    pub fn push<R>(
        &self,
        slots: &Slots,
        slot: &Slot,
        link: impl FnOnce() -> Option<R>,
    ) -> Option<R> {
        let (was_empty, name) = (self.head.load(Relaxed) == 0, slot.index + 1);
        if was_empty {
            self.head.store(name, Release);
        }
        let linked = link();
        if linked.is_some() {
            slot.link.set_next(0);
            if !was_empty {
                slots.get(self.tail.load(Relaxed) - 1).link.set_next(name);
            }
            self.tail.store(name, Relaxed);
        } else if was_empty {
            self.head.store(0, Release);
        }
        linked
    }

    /// Unlinks the vacant records. Only the worker makes one of its own vacant.
    pub fn compact(&self, slots: &Slots, unused: Tag) {
        let Some(last) = self.newest(slots) else { return };
        while let Some(slot) = self.pop(slots) {
            if slot.state().kind() == Kind::Vacant {
                slots.unlink(slot, unused);
            } else {
                self.push(slots, slot, || Some(()));
            }
            if std::ptr::eq(slot, last) {
                return;
            }
        }
    }

    /// Makes a slot idle, as `idle`. `None` if the claim is outdated.
    pub fn shelve(&self, slots: &Slots, held: Held, idle: Tag) -> Option<Held> {
        self.push(slots, held.slot(), || held.shift(idle.with(LINKED)))
    }

    /// Leases the oldest slot, unless it has been marked.
    #[inline]
    pub fn lease(&self, slots: &Slots, idle: Tag) -> Option<Held> {
        let slot = self.oldest(slots)?;
        let before = slot.state();
        let leased = State(before.step(Kind::Idle, Kind::Leased).0 & !LINKED);
        (before.tag() == idle.with(LINKED) && slot.exchange(before, leased)).then(|| {
            self.head.store(slot.link.next(), Release);
            slot.meter().count_lease();
            Held::new(slot, leased)
        })
    }

    /// Takes a lease back, unless it has been marked.
    #[inline]
    pub fn take_back(&self, slots: &Slots, held: Held) -> bool {
        let (slot, idle) =
            (held.slot(), State(held.state.step(Kind::Leased, Kind::Idle).0 | LINKED));
        let link = || {
            slot.meter().set_idle(true);
            slot.exchange(held.state, idle).then_some(())
        };
        self.push(slots, slot, link).is_some()
    }
}
