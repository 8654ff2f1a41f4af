//! All of a pool's slots: finding an idle one, making one idle, and claiming one where it lies.

use super::lane::Lane;
use super::lanes::Lanes;
use super::records::Records;
use super::slot::{Slot, SlotClaim};
use super::state::{Kind, NO_LANE, SlotFlags, State, Tag};
use crate::sync::IndexStack;
use crate::sys::{self, AtomicBool, Nanos, Relaxed, SeqCst};
use crate::types::{Clock, Config};

/// A `lane` argument is always the calling thread's own.
pub(crate) struct SlotTable {
    pub records: Records,
    pub lanes: Lanes,
    /// The idle slots of a portable pool whose thread has left it.
    spare: IndexStack,
    /// A lease has been reserved at some time. Until then nobody need search for reserved ones.
    has_reserved: AtomicBool,
    is_portable: bool,
    is_oldest_first: bool,
}

fn reserved_tag(lease: SlotClaim) -> Tag {
    Tag::new(Kind::Idle, lease.state.lane()).with(SlotFlags::RECLAIMABLE)
}

impl SlotTable {
    pub fn new(config: &Config) -> Self {
        Self {
            records: Records::new(config.portable),
            lanes: Lanes::default(),
            spare: IndexStack::default(),
            has_reserved: AtomicBool::default(),
            is_portable: config.portable,
            is_oldest_first: config.oldest_first,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Slot> {
        self.records.iter()
    }

    pub fn states(&self) -> impl Iterator<Item = State> {
        self.iter().map(Slot::state)
    }

    /// Whether a resource may pass between `lane` and the lane with index `other`. A pinned one
    /// stays in its lane.
    pub fn may_use(&self, lane: &Lane, other: u32) -> bool {
        self.is_portable || other == lane.index
    }

    /// Takes an idle slot for `tag`: the caller's own or, in a portable pool, anyone's.
    pub fn take_idle(&self, lane: &Lane, tag: Tag) -> Option<SlotClaim> {
        let own = lane.pop(&self.records, tag);
        if own.is_some() || !self.is_portable {
            return own;
        }
        // The spare stack comes last, since a lane that ends moves its slots there.
        let stolen = self.lanes.find_map(|victim| victim.steal(&self.records, tag));
        stolen.or_else(|| self.records.take(&self.spare, tag))
    }

    /// Makes a slot the newest idle one in `lane`. False if the claim is outdated.
    pub fn put_idle(&self, lane: &Lane, claim: SlotClaim) -> bool {
        claim.slot().stats().set_thread(lane.thread);
        if !self.is_oldest_first {
            return lane.push(claim);
        }
        let link = || claim.transition(lane.idle.with(SlotFlags::LINKED)).is_some();
        lane.fifo.push(&self.records, claim.slot(), link)
    }

    /// Makes a slot idle again where it was claimed, so that it keeps its turn. False if its place
    /// has gone meanwhile.
    pub fn put_back_in_place(&self, lane: &Lane, claim: SlotClaim) -> bool {
        let is_in_cell = lane.cells().any(|slot| slot.index == claim.index());
        let has_place = |state: State| is_in_cell || state.has(SlotFlags::LINKED);
        let test = |state: State| state.same_generation(claim.state) && has_place(state);
        claim.slot().claim(lane.idle, test).is_some()
    }

    /// The slot that was made idle last in `lane`, whoever has it now.
    pub fn newest<'a>(&'a self, lane: &'a Lane) -> Option<&'a Slot> {
        lane.cells().next_back().or_else(|| lane.fifo.newest(&self.records))
    }

    /// Takes a slot whose state passes `test`, for a chore that destroys its resource. A revoked
    /// slot stays `Revoked`, since it has no permit.
    pub fn claim_to_destroy(
        lane: &Lane,
        slot: &Slot,
        test: impl Fn(State) -> bool,
    ) -> Option<SlotClaim> {
        let claim = |kind, is_revoked| {
            let test = |state: State| test(state) && (state.kind() == Kind::Revoked) == is_revoked;
            slot.claim(lane.tag(kind).with(SlotFlags::CHORE), test)
        };
        // An evicted slot may be revoked between the two attempts, but never the reverse.
        claim(Kind::Destroying, false).or_else(|| claim(Kind::Revoked, true))
    }

    /// Takes the evicted slot at the old end of an oldest-first lane, if there is one, so that such
    /// a pool also destroys its resources in order.
    pub fn claim_oldest_evicted(&self, lane: &Lane) -> Option<SlotClaim> {
        loop {
            let slot = lane.fifo.oldest(&self.records)?;
            let claim = Self::claim_to_destroy(lane, slot, State::awaits_destruction);
            if claim.is_some() || slot.state().is_idle() {
                return claim;
            }
            lane.fifo.pop(&self.records);
            // Only this thread makes the slot idle, so the unlinking takes nothing.
            self.records.unlink(slot, lane.leased);
        }
    }

    /// Unlinks the vacant records of a pinned lane, so that other lanes can use them. Says whether
    /// it hid idle slots for a moment, in which case the caller looks for waiters.
    pub fn compact(&self, lane: &Lane) -> bool {
        let (records, reversed) = (&self.records, IndexStack::default());
        if self.is_portable || lane.stack.is_empty() && lane.fifo.is_empty() {
            return false;
        }
        // Only this thread makes one of its slots vacant, so the test stays true.
        let stays = |slot: &&Slot| {
            slot.state().kind() != Kind::Vacant || records.unlink(slot, lane.leased).is_some()
        };
        let newest = lane.fifo.newest(records).map(|slot| slot.index);
        while let Some(slot) = lane.fifo.pop(records) {
            Some(slot).filter(stays).map(|slot| lane.fifo.push(records, slot, || true));
            if Some(slot.index) == newest {
                break;
            }
        }
        for (from, to) in [(&lane.stack, &reversed), (&reversed, &lane.stack)] {
            let slots = std::iter::from_fn(|| records.pop(from));
            slots.filter(stays).for_each(|slot| to.push(slot.index, &slot.link));
        }
        // The list was rebuilt with no compare-and-swap, so nothing else orders it before that
        // look.
        sys::fence(SeqCst);
        true
    }

    /// Moves one idle slot of a portable lane that is ending to the spare stack, and gives it.
    pub fn move_to_spare(&self, lane: &Lane) -> Option<&Slot> {
        let claim = lane.pop(&self.records, lane.tag(Kind::GrantedSlot).with(SlotFlags::CHORE))?;
        let slot = self.records.get(claim.index());
        slot.update(|state| {
            Some(state.next(Tag::new(Kind::Idle, NO_LANE).with(SlotFlags::LINKED)))
        });
        self.spare.push(slot.index, &slot.link);
        Some(slot)
    }

    pub fn set_due_for_check(&self, slot: &Slot, is_due: bool) {
        self.records.entry(slot).is_due_for_check.store(is_due, SeqCst);
    }

    /// Takes a slot that is due for a health check, for `tag`, and leaves it in its place.
    pub fn claim_for_check(&self, lane: &Lane, slot: &Slot, tag: Tag) -> Option<SlotClaim> {
        let is_due = &self.records.entry(slot).is_due_for_check;
        let test = |state: State| state.is_available() && self.may_use(lane, state.lane());
        let wins = is_due.load(SeqCst) && test(slot.state()) && is_due.swap(false, SeqCst);
        wins.then(|| slot.claim(tag, test))?
    }

    /// Sets a lease aside, with a grace that ends at `until`. The slot is then idle but in no
    /// lane's cells or stack, so it is never lent. False if the lease is outdated.
    pub fn reserve(&self, lease: SlotClaim, until: Nanos) -> bool {
        self.records.entry(lease.slot()).reserved_until.store(until, Relaxed);
        if !self.has_reserved.load(SeqCst) {
            self.has_reserved.store(true, SeqCst);
        }
        lease.transition(reserved_tag(lease)).is_some()
    }

    /// The claim that [`reserve`](Self::reserve) turns `lease` into.
    pub fn reservation_of(lease: SlotClaim) -> SlotClaim {
        SlotClaim { state: lease.state.next(reserved_tag(lease)), ..lease }
    }

    /// When the grace of a reserved lease in `state` ends, if that is still to come.
    #[inline]
    pub fn reserved_until(&self, slot: &Slot, state: State, clock: &Clock) -> Option<Nanos> {
        let until = || self.records.entry(slot).reserved_until.load(Relaxed);
        state.is_reserved_lease().then(until).filter(|&until| clock.now() < until)
    }

    /// Whether a slot in `state` is idle, and may be given up for a waiter now.
    pub fn is_sheddable(&self, slot: &Slot, state: State, clock: &Clock) -> bool {
        state.is_idle() && self.reserved_until(slot, state, clock).is_none()
    }

    pub fn reserved_leases(&self) -> impl Iterator<Item = &Slot> {
        let all = self.has_reserved.load(SeqCst).then(|| self.iter());
        all.into_iter().flatten().filter(|slot| slot.state().is_reserved_lease())
    }

    /// The idle slots in the order in which they are given up, which has reserved leases last.
    pub fn idle(&self) -> impl Iterator<Item = &Slot> {
        self.iter().filter(|slot| slot.state().is_available()).chain(self.reserved_leases())
    }

    pub fn bytes(&self) -> usize {
        self.records.bytes() + self.lanes.bytes()
    }

    pub fn reset_after_fork(&self) {
        self.records.reset_after_fork();
        self.lanes.reset_after_fork();
        self.spare.reset_after_fork();
    }
}
