//! A slot's record, and the state word that says who owns it.
//!
//! Cells and stacks only help to find a slot. Winning an exchange on this word is what makes it
//! yours, so any thread can mark a slot where it lies, and a second release always fails.

use std::ptr::NonNull;

use super::Resource;
use super::meter::Meter;
use super::stack::Link;
use crate::sys::{AtomicPtr, AtomicU32, AtomicU64, Relaxed, SeqCst};

/// | Kind       | Permit | Resource | Who may leave it                               |
/// |------------|--------|----------|------------------------------------------------|
/// | Vacant     |        |          | whoever pops the record from the free list     |
/// | Promised   | yes    |          | the granter until its grant lands, then the waiter |
/// | Creating   | yes    |          | the operation that holds it                    |
/// | Idle       | yes    | yes      | its lane, a thief (portable), anyone to Doomed |
/// | Reserved   | yes    | yes      | as Promised                                    |
/// | Leased     | yes    | yes      | the lease                                      |
/// | Checking   | yes    | yes      | the operation that holds it                    |
/// | Doomed     | yes    | yes      | a chore: its lane's (pinned) or anyone's       |
/// | Destroying | yes    | going    | the operation that holds it                    |
/// | Revoked    |        | dead     | its lane's chore, which holds it with `CHORE`  |
///
/// A pinned lane that ends may also take back whatever carries its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Vacant,
    Promised,
    Creating,
    Idle,
    Reserved,
    Leased,
    Doomed,
    Destroying,
    Checking,
    Revoked,
}

impl Kind {
    /// Whether the statistics count it as idle.
    pub fn looks_idle(self) -> bool {
        matches!(self, Self::Idle | Self::Reserved | Self::Doomed)
    }
}

/// `version << 32 | lane << 8 | flags | kind`. Each change of kind raises the version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct State(pub u64);

const KIND: u64 = 0xf;
const VERSION: u64 = 1 << 32;

/// The record is in a lane's stack, whatever its kind. Set before a push, cleared after a pop.
pub(super) const LINKED: u64 = 1 << 4;
/// Held by a chore, and not by a caller's operation.
pub(super) const CHORE: u64 = 1 << 5;
/// The resource was invalidated while somebody held it. It fails the exchange of a release's hit.
pub(super) const STALE: u64 = 1 << 6;
/// A lease that is the breaker's probe. It keeps the release off the hit path.
pub(super) const PROBE: u64 = 1 << 7;

/// The flags that others may change under a holder.
const LOOSE: u64 = LINKED | STALE;

/// The lane of a slot that belongs to none.
pub(super) const NO_LANE: u32 = (1 << 24) - 1;

/// The low half of a state: a kind in a lane.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Tag(u32);

impl Tag {
    pub const fn new(kind: Kind, lane: u32) -> Self {
        Self(lane << 8 | kind as u32)
    }

    pub fn with(self, flag: u64) -> Self {
        Self(self.0 | flag as u32)
    }
}

impl State {
    pub fn kind(self) -> Kind {
        use Kind::*;
        const KINDS: [Kind; 10] = [
            Vacant, Promised, Creating, Idle, Reserved, Leased, Doomed, Destroying, Checking,
            Revoked,
        ];
        KINDS[(self.0 & KIND) as usize]
    }

    pub fn lane(self) -> u32 {
        self.0 as u32 >> 8
    }

    #[inline]
    pub fn tag(self) -> Tag {
        Tag(self.0 as u32)
    }

    /// Whether it has a resource that is not on its way out.
    pub fn has_live_resource(self) -> bool {
        matches!(self.kind(), Kind::Idle | Kind::Reserved | Kind::Leased | Kind::Checking)
    }

    /// Whether it is marked, and its chore has not begun.
    pub fn awaits_sweep(self) -> bool {
        matches!(self.kind(), Kind::Doomed | Kind::Revoked) && !self.has(CHORE)
    }

    pub fn has(self, flag: u64) -> bool {
        self.0 & flag != 0
    }

    /// The next version. The loose flags stay, but `STALE` goes with its resource.
    pub fn then(self, tag: Tag) -> Self {
        let version = (self.0 & !(VERSION - 1)).wrapping_add(VERSION);
        let next = Self(version | u64::from(tag.0));
        let is_empty = matches!(next.kind(), Kind::Vacant | Kind::Creating);
        Self(next.0 | self.0 & if is_empty { LINKED } else { LOOSE })
    }

    /// [`then`](Self::then) in one addition, where the lane stays and the kind is known.
    #[inline]
    pub fn step(self, from: Kind, to: Kind) -> Self {
        Self(self.0.wrapping_add(VERSION + to as u64 - from as u64))
    }

    pub fn same_tenure(self, other: Self) -> bool {
        (self.0 ^ other.0) & !LOOSE == 0
    }
}

/// One cache line, which only the slot's holder writes during a hit.
#[derive(Default)]
#[repr(align(64))]
pub(super) struct Slot {
    state: AtomicU64,
    /// Relaxed: written by the holder, and published by its next change of `state`.
    resource: AtomicPtr<()>,
    /// `own_meter`, or its permit's in the ledger. Relaxed: as `resource`. Loom leaves it out.
    meter: std::sync::atomic::AtomicPtr<Meter>,
    pub own_meter: Meter,
    /// Its permit's number in the ledger. Relaxed: as `resource`.
    pub permit: AtomicU32,
    pub link: Link,
    pub index: u32,
    /// When the resource's lifetime ends. Relaxed: as `resource`.
    pub expires_at: AtomicU64,
    /// The breaker's round that this lease is a probe of, or 0 between leases too. Relaxed: as
    /// `resource`.
    pub probe: AtomicU32,
}

#[cfg(not(loom))]
const _: () = assert!(size_of::<Slot>() == 64);

impl Slot {
    /// A record that is never moved.
    pub fn allocate(index: u32) -> *mut Self {
        let slot = Box::into_raw(Box::new(Self { index, ..Self::default() }));
        // SAFETY: it is new, and its own meter lives as long as it does.
        unsafe { (*slot).use_meter(None) };
        slot
    }

    /// # Safety
    /// The meter must live as long as the record is used.
    pub unsafe fn use_meter(&self, meter: Option<&Meter>) {
        self.meter.store(std::ptr::from_ref(meter.unwrap_or(&self.own_meter)).cast_mut(), Relaxed);
    }

    #[inline]
    pub fn meter(&self) -> &Meter {
        // SAFETY: by the contract of `use_meter`, which `allocate` calls.
        unsafe { &*self.meter.load(Relaxed) }
    }

    #[inline]
    pub fn state(&self) -> State {
        State(self.state.load(SeqCst))
    }

    #[inline]
    pub fn exchange(&self, from: State, to: State) -> bool {
        self.state.compare_exchange(from.0, to.0, SeqCst, SeqCst).is_ok()
    }

    /// Applies `change` unless it declines, and gives the new state.
    pub fn update(&self, change: impl Fn(State) -> Option<State>) -> Option<State> {
        let mut after = None;
        let _ = self.state.fetch_update(SeqCst, SeqCst, |word| {
            after = change(State(word));
            after.map(|state| state.0)
        });
        after
    }

    /// Takes the slot for `tag` if its state passes `test`.
    pub fn claim(&self, tag: Tag, test: impl Fn(State) -> bool) -> Option<Held> {
        loop {
            let before = Some(self.state()).filter(|&state| test(state))?;
            if let Some(held) = self.change(before, before.then(tag)) {
                return Some(held);
            }
        }
    }

    /// An exchange that keeps the meter true. That is written on the side of the exchange on which
    /// the caller is the holder.
    #[inline]
    pub fn change(&self, from: State, to: State) -> Option<Held> {
        let (was_idle, is_idle) = (from.kind().looks_idle(), to.kind().looks_idle());
        if is_idle && !was_idle {
            self.meter().set_idle(true);
        }
        if !self.exchange(from, to) {
            return None;
        }
        if was_idle && !is_idle {
            self.meter().set_idle(false);
        }
        Some(Held::new(self, to))
    }

    #[inline]
    pub fn resource(&self) -> Resource {
        self.resource.load(Relaxed)
    }

    pub fn set_resource(&self, resource: Resource) {
        self.resource.store(resource, Relaxed);
    }
}

/// A claim on a slot. Copies are harmless: the first one to move the slot outdates the others.
#[derive(Clone, Copy, Debug)]
pub(super) struct Held {
    pub slot: NonNull<Slot>,
    pub state: State,
}

impl Held {
    #[inline]
    pub fn new(slot: &Slot, state: State) -> Self {
        Self { slot: slot.into(), state }
    }

    #[inline]
    pub fn slot(&self) -> &Slot {
        // SAFETY: records live as long as their pool. A `Held` is only used in a method of that
        // pool: the public calls that take one back are unsafe, and require it.
        unsafe { self.slot.as_ref() }
    }

    pub fn is_current(self) -> bool {
        self.slot().state().same_tenure(self.state)
    }

    /// Moves the slot on. `None` if this claim is outdated.
    pub fn shift(self, tag: Tag) -> Option<Self> {
        self.slot().claim(tag, |state| state.same_tenure(self.state))
    }
}
