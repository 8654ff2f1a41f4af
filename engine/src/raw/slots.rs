//! A pool's slot records.

use super::cargo::Cargo;
use super::segments::Segments;
use super::slot::{Held, Kind, LINKED, NO_LANE, Slot, State, Tag};
use super::stack::Stack;
use super::tether::Tether;
use crate::sys::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, SeqCst};

#[derive(Default)]
pub(super) struct Entry {
    slot: AtomicPtr<Slot>,
    /// The maintenance thread's notes, kept off the slot's own cache line: the use count that it
    /// last saw the slot idle with (see `aging`), and when it first saw that.
    pub seen_uses: AtomicU32,
    pub seen_at: AtomicU64,
    /// The slot is due for a health check.
    pub check_due: AtomicBool,
}

/// What only a pool with a leak threshold or with descriptors keeps for each record.
#[derive(Default)]
#[repr(align(64))]
pub(super) struct Extras {
    /// When a lease that may yet be reported as leaked began, or 0. Its store publishes the site.
    pub leased_at: AtomicU64,
    pub site_file: AtomicU64,
    pub site_line: AtomicU32,
    pub tether: Tether,
}

impl Entry {
    pub fn slot(&self) -> Option<&Slot> {
        // SAFETY: a published record is freed only with its entry.
        unsafe { self.slot.load(SeqCst).as_ref() }
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        let slot = self.slot.load(SeqCst);
        if !slot.is_null() {
            // SAFETY: it came from `Box::into_raw`, and the pool is gone.
            drop(unsafe { Box::from_raw(slot) });
        }
    }
}

/// A record is on the free list exactly when it is vacant and not linked. Whoever makes the
/// second of those true puts it there.
#[derive(Default)]
pub(super) struct Slots {
    entries: Segments<Entry>,
    extras: Segments<Extras>,
    cargoes: Segments<Cargo>,
    len: AtomicU32,
    free: Stack,
}

impl Slots {
    /// A record whose index came from a stack or a grant.
    #[inline]
    pub fn get(&self, index: u32) -> &Slot {
        self.find(index).expect("an index is shared only after its record")
    }

    #[inline]
    pub fn find(&self, index: u32) -> Option<&Slot> {
        self.entries.find(index)?.slot()
    }

    pub fn entry(&self, index: u32) -> &Entry {
        self.entries.get(index)
    }

    /// A record's extras, made now if need be.
    pub fn extras(&self, slot: &Slot) -> &Extras {
        self.extras.get(slot.index)
    }

    /// A record's tether, if it may have one.
    #[inline]
    pub fn tether(&self, slot: &Slot) -> Option<&Tether> {
        Some(&self.extras.find(slot.index)?.tether)
    }

    /// A record's cargo, made now if need be.
    pub fn cargo(&self, slot: &Slot) -> &Cargo {
        self.cargoes.get(slot.index)
    }

    pub fn find_cargo(&self, slot: &Slot) -> Option<&Cargo> {
        self.cargoes.find(slot.index)
    }

    /// Outdates every claim and leaks the records, which those may still point to, in a fork child.
    pub fn forget(&self) {
        for slot in self.iter() {
            // SAFETY: it is the record's own.
            unsafe { slot.use_meter(None) };
            slot.claim(Tag::new(Kind::Vacant, NO_LANE), |_| true);
        }
        self.extras.forget();
        self.cargoes.forget();
        self.entries.forget();
        self.len.store(0, SeqCst);
        self.free.forget();
    }

    pub fn len(&self) -> u32 {
        self.len.load(SeqCst)
    }

    pub fn bytes(&self) -> usize {
        self.entries.bytes()
            + self.extras.bytes()
            + self.cargoes.bytes()
            + self.len() as usize * size_of::<Slot>()
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Slot> {
        self.entries().filter_map(Entry::slot)
    }

    /// A record for a permit that the caller has taken.
    pub fn occupy(&self, tag: Tag) -> Held {
        let slot = self.pop(&self.free).unwrap_or_else(|| self.allocate());
        slot.claim(tag, |_| true).expect("unconditional")
    }

    #[cold]
    fn allocate(&self) -> &Slot {
        let index = self.len.fetch_add(1, SeqCst);
        self.entries.get(index).slot.store(Slot::allocate(index), SeqCst);
        self.get(index)
    }

    /// Gives up a record. False if the claim is outdated.
    pub fn vacate(&self, held: Held) -> bool {
        let Some(vacant) = held.shift(Tag::new(Kind::Vacant, NO_LANE)) else {
            return false;
        };
        self.recycle(vacant.slot(), vacant.state);
        true
    }

    fn recycle(&self, slot: &Slot, state: State) {
        if state.kind() == Kind::Vacant && !state.has(LINKED) {
            self.free.push(slot.index, &slot.link);
        }
    }

    /// Unlinks the top record of a stack of idle slots. Its `LINKED` flag is still set.
    pub fn pop(&self, stack: &Stack) -> Option<&Slot> {
        let index = stack.pop(|index| &self.get(index).link)?;
        Some(self.get(index))
    }

    /// Clears `LINKED` after a pop, and takes the slot for `tag` if it is still idle.
    pub fn unlink(&self, slot: &Slot, tag: Tag) -> Option<Held> {
        loop {
            let before = slot.state();
            let idle = before.kind() == Kind::Idle;
            let after = State(if idle { before.then(tag) } else { before }.0 & !LINKED);
            if let Some(held) = slot.change(before, after) {
                self.recycle(slot, after);
                return idle.then_some(held);
            }
        }
    }

    /// Pops until it finds a slot that is still idle, and takes it for `tag`.
    pub fn take(&self, stack: &Stack, tag: Tag) -> Option<Held> {
        loop {
            if let Some(held) = self.unlink(self.pop(stack)?, tag) {
                return Some(held);
            }
        }
    }
}
