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

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(crate) struct SlotFlags: u64 {
        /// The record is in a stack, whatever its kind. This is set before a push, and cleared
        /// after a pop.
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
        /// The owner of the slot's lane may change this state with a plain store. See `bias.rs`.
        const BIASED = 1 << 8;
        /// A cell of the slot's lane is known to point to it. A slot has this during a health
        /// check, and while its lane is compacted.
        const IN_CELL = 1 << 9;

        /// The flags that may change while somebody holds the slot.
        const UNOWNED = Self::LINKED.bits() | Self::STALE.bits() | Self::BIASED.bits()
            | Self::IN_CELL.bits();
    }
}

const LANE_SHIFT: u32 = 10;

/// The lane index of a slot that belongs to no lane. Linux has fewer thread ids than this.
pub(crate) const NO_LANE: u32 = u32::MAX >> LANE_SHIFT;

/// A state without its generation: a kind, a lane and flags.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Tag(u32);

impl Tag {
    /// A grant names no lane until its waiter takes it, so that a lane which ends leaves it alone.
    pub const GRANTED_SLOT: Self = Self::new(Kind::GrantedSlot, NO_LANE);
    pub const GRANTED_PERMIT: Self = Self::new(Kind::GrantedPermit, NO_LANE);
    pub const VACANT: Self = Self::new(Kind::Vacant, NO_LANE);

    pub const fn new(kind: Kind, lane: u32) -> Self {
        Self(lane << LANE_SHIFT | kind as u32)
    }

    #[inline]
    pub fn with(self, flags: SlotFlags) -> Self {
        Self(self.0 | flags.bits() as u32)
    }
}

/// `generation << 32 | lane << 10 | flags | kind`. Thanks to the generation, no transition repeats
/// an earlier word.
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

    #[inline]
    pub fn lane(self) -> u32 {
        self.0 as u32 >> LANE_SHIFT
    }

    pub fn generation(self) -> u64 {
        self.0 / GENERATION
    }

    #[inline]
    pub fn tag(self) -> Tag {
        Tag(self.0 as u32)
    }

    #[inline]
    pub fn flags(self) -> SlotFlags {
        SlotFlags::from_bits_truncate(self.0)
    }

    #[inline]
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

    /// A cheaper `kind() == kind`.
    #[inline]
    pub fn is(self, kind: Kind) -> bool {
        self.0 & 0xf == kind as u64
    }

    /// Whether the statistics count the slot as idle.
    #[inline]
    pub fn counts_as_idle(self) -> bool {
        self.is(Kind::Idle) || self.is(Kind::GrantedSlot) || self.is(Kind::Evicted)
    }

    #[inline]
    pub fn is_idle(self) -> bool {
        self.is(Kind::Idle)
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

    /// Whether the slot is leased, in any lane, and has no flag.
    #[inline(always)]
    pub fn is_plain_lease(self) -> bool {
        self.0 % (1 << LANE_SHIFT) == Kind::Leased as u64
    }

    /// The next generation, with `tag` and no other flag.
    #[inline(always)]
    pub fn next_exactly(self, tag: Tag) -> Self {
        Self((self.0 & !(GENERATION - 1)).wrapping_add(GENERATION) | u64::from(tag.0))
    }

    /// The next generation, with `tag`. `LINKED` stays, `STALE` stays with the resource, and
    /// `IN_CELL` stays for as long as a check does not change lanes.
    #[inline]
    pub fn next(self, tag: Tag) -> Self {
        let next = self.next_exactly(tag);
        if (self.flags() - SlotFlags::BIASED - SlotFlags::CHORE).is_empty() {
            return next;
        }
        let kept = match next.kind() {
            Kind::Vacant | Kind::Creating => SlotFlags::LINKED,
            Kind::Checking if self.kind() == Kind::Checking && self.lane() == next.lane() => {
                SlotFlags::LINKED | SlotFlags::STALE | SlotFlags::IN_CELL
            }
            _ => SlotFlags::LINKED | SlotFlags::STALE,
        };
        next.with(self.flags() & kept)
    }

    /// [`next`](Self::next) with another kind, in the same lane.
    pub fn next_as(self, kind: Kind) -> Self {
        self.next(Tag::new(kind, self.lane()))
    }

    /// The next generation as a lease, in one addition, for a state whose kind is known to be
    /// `from`.
    #[inline(always)]
    pub fn leased(self, from: Kind) -> Self {
        Self(self.0.wrapping_add(GENERATION + Kind::Leased as u64 - from as u64))
    }

    /// A lease's state as idle. This one transition keeps the generation: each transition that
    /// leads to a lease has raised it, so the word is new all the same.
    #[inline(always)]
    pub fn returned(self) -> Self {
        Self(self.0.wrapping_sub(Kind::Leased as u64 - Kind::Idle as u64))
    }

    /// Whether no transition lies between the two states.
    #[inline]
    pub fn same_generation(self, other: Self) -> bool {
        self.without(SlotFlags::UNOWNED) == other.without(SlotFlags::UNOWNED)
    }
}
