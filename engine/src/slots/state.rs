//! A slot's state word.

/// | Kind          | Permit | Resource | Who may change it                                        |
/// |---------------|--------|----------|----------------------------------------------------------|
/// | Vacant        |        |          | whoever pops the record from the free list               |
/// | GrantedPermit | yes    |          | the granter until its grant lands, then the waiter       |
/// | Creating      | yes    |          | the operation that holds it                              |
/// | Idle          | yes    | yes      | its lane's thread, a thief (portable), anyone to Evicted |
/// | GrantedSlot   | yes    | yes      | as for GrantedPermit                                     |
/// | Leased        | yes    | yes      | the lease                                                |
/// | Checking      | yes    | yes      | the operation that holds it                              |
/// | Evicted       | yes    | yes      | a chore: of its lane's thread (pinned), or of any        |
/// | Destroying    | yes    | going    | the operation that holds it                              |
/// | Revoked       |        | dead     | a chore of its lane's thread, which adds `CHORE`         |
///
/// A pinned lane that ends may also take back any slot that carries its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Vacant,
    GrantedPermit,
    Creating,
    Idle,
    GrantedSlot,
    Leased,
    Evicted,
    Destroying,
    Checking,
    Revoked,
}

impl Kind {
    /// Whether the statistics count a slot of this kind as idle.
    pub fn counts_as_idle(self) -> bool {
        matches!(self, Self::Idle | Self::GrantedSlot | Self::Evicted)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(crate) struct SlotFlags: u64 {
        /// The record is in a stack or a FIFO list, whatever its kind. This is set before a push,
        /// and cleared after a pop.
        const LINKED = 1 << 4;
        /// The slot is held by a chore, and not by a caller's operation.
        const CHORE = 1 << 5;
        /// The resource was invalidated while somebody held it. This fails a fast release.
        const STALE = 1 << 6;
        /// The lease is a probe of the breaker's. This fails a fast release too.
        const PROBE = 1 << 7;
        /// The idle slot is a reserved lease, which only its holder may reclaim. Its tag then
        /// differs from every lane's, so no lane lends it. Only a lease is a probe, so the two
        /// share a bit.
        const RECLAIMABLE = 1 << 7;

        /// The flags that other threads may change while somebody holds the slot.
        const UNOWNED = Self::LINKED.bits() | Self::STALE.bits();
    }
}

/// The lane index of a slot that belongs to no lane.
pub(crate) const NO_LANE: u32 = (1 << 24) - 1;

/// A state without its generation: a kind, a lane and flags.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Tag(u32);

impl Tag {
    /// A grant names no lane until its waiter takes it, so that a lane which ends leaves it alone.
    pub const GRANTED_SLOT: Self = Self::new(Kind::GrantedSlot, NO_LANE);
    pub const GRANTED_PERMIT: Self = Self::new(Kind::GrantedPermit, NO_LANE);
    pub const VACANT: Self = Self::new(Kind::Vacant, NO_LANE);

    pub const fn new(kind: Kind, lane: u32) -> Self {
        Self(lane << 8 | kind as u32)
    }

    #[inline]
    pub fn with(self, flags: SlotFlags) -> Self {
        Self(self.0 | flags.bits() as u32)
    }
}

/// `generation << 32 | lane << 8 | flags | kind`. Each transition raises the generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct State(pub u64);

const GENERATION: u64 = 1 << 32;

impl State {
    pub fn kind(self) -> Kind {
        use Kind::*;
        #[rustfmt::skip]
        const KINDS: [Kind; 10] = [
            Vacant, GrantedPermit, Creating, Idle, GrantedSlot, Leased, Evicted, Destroying,
            Checking, Revoked,
        ];
        KINDS[(self.0 & 0xf) as usize]
    }

    pub fn lane(self) -> u32 {
        self.0 as u32 >> 8
    }

    #[inline]
    pub fn tag(self) -> Tag {
        Tag(self.0 as u32)
    }

    pub fn flags(self) -> SlotFlags {
        SlotFlags::from_bits_truncate(self.0)
    }

    pub fn has(self, flag: SlotFlags) -> bool {
        self.flags().contains(flag)
    }

    #[inline]
    pub fn with(self, flags: SlotFlags) -> Self {
        Self(self.0 | flags.bits())
    }

    #[inline]
    pub fn without(self, flags: SlotFlags) -> Self {
        Self(self.0 & !flags.bits())
    }

    /// Whether the slot has a resource that is not on its way out.
    pub fn has_live_resource(self) -> bool {
        matches!(self.kind(), Kind::Idle | Kind::GrantedSlot | Kind::Leased | Kind::Checking)
    }

    pub fn is_idle(self) -> bool {
        self.kind() == Kind::Idle
    }

    pub fn is_reserved_lease(self) -> bool {
        self.is_idle() && self.has(SlotFlags::RECLAIMABLE)
    }

    /// Whether the slot is idle, and may be lent.
    pub fn is_available(self) -> bool {
        self.is_idle() && !self.has(SlotFlags::RECLAIMABLE)
    }

    /// Whether the slot's resource is to be destroyed, and no chore has begun to do that.
    pub fn awaits_destruction(self) -> bool {
        matches!(self.kind(), Kind::Evicted | Kind::Revoked) && !self.has(SlotFlags::CHORE)
    }

    /// The next generation, with `tag`. `LINKED` stays, and `STALE` stays with the resource.
    pub fn next(self, tag: Tag) -> Self {
        let next = Self((self.0 & !(GENERATION - 1)).wrapping_add(GENERATION) | u64::from(tag.0));
        let is_empty = matches!(next.kind(), Kind::Vacant | Kind::Creating);
        next.with(self.flags() & if is_empty { SlotFlags::LINKED } else { SlotFlags::UNOWNED })
    }

    /// [`next`](Self::next) with another kind, in the same lane.
    pub fn next_as(self, kind: Kind) -> Self {
        self.next(Tag::new(kind, self.lane()))
    }

    /// [`next_as`](Self::next_as) in one addition, for a state whose kind is known to be `from`.
    #[inline]
    pub fn step(self, from: Kind, to: Kind) -> Self {
        Self(self.0.wrapping_add(GENERATION + to as u64 - from as u64))
    }

    /// Whether no transition lies between the two states.
    pub fn same_generation(self, other: Self) -> bool {
        self.without(SlotFlags::UNOWNED) == other.without(SlotFlags::UNOWNED)
    }
}
