//! When a member was last active, which decides whether its `max_size` counts towards the limit.

// loom does not model these words: no member of a model lives long enough to be idle.
use std::sync::atomic::{AtomicU32, AtomicU64};

use crate::sys::{self, SeqCst};

/// A member is idle after this many milliseconds without activity, shifted left by its `backoff`.
const IDLE_AFTER: u64 = 1000;
const MAX_BACKOFF: u64 = 6;

/// The monotonic clock, in the 40 bits that a [`Status`] has for it.
pub(super) fn now_ms() -> u64 {
    (sys::now() / 1_000_000) % (1 << 40)
}

/// Part of a member's line. A member of the first release writes none of this, so each word names
/// the member that it is about. A `member` argument is the word of its id.
#[derive(Default)]
#[repr(C)]
pub(super) struct Activity {
    /// The [`tag`] of the last member at this index that knows of idle members.
    aware_member: AtomicU32,
    /// The [`Usage`] that the last review saw.
    usage: AtomicU32,
    /// A [`Status`].
    status: AtomicU64,
}

/// Tells a member with this `max_size` from the earlier ones at its index. It is never 0.
fn tag(member: u64, max_size: u32) -> u32 {
    let mixed = (member ^ u64::from(max_size)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed >> 44) as u32).max(1)
}

/// `active_at << 24 | tag << 4 | backoff << 1 | is_ignored`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Status {
    /// In [`now_ms`].
    pub active_at: u64,
    tag: u32,
    backoff: u64,
    /// The member is idle, and the limit is above its `max_size`.
    pub is_ignored: bool,
}

impl Status {
    fn unpack(word: u64) -> Self {
        let (tag, backoff) = (word as u32 >> 4 & 0xf_ffff, word >> 1 & 7);
        Self { active_at: word >> 24, tag, backoff, is_ignored: word & 1 != 0 }
    }

    fn pack(self) -> u64 {
        let low = u64::from(self.tag) << 4 | self.backoff << 1 | u64::from(self.is_ignored);
        self.active_at << 24 | low
    }

    /// The status after activity at `now`. An ignored member that comes back was only between two
    /// requests. From then on it is allowed twice that pause, so that the limit does not flap.
    fn active(self, tag: u32, now: u64) -> Self {
        let pause = now.saturating_sub(self.active_at);
        let covers_pause = |backoff: &u64| IDLE_AFTER << backoff >= 2 * pause;
        let backoff = match (self.tag == tag, self.is_ignored) {
            (false, _) => 0,
            (true, false) => self.backoff,
            (true, true) => (1..MAX_BACKOFF).find(covers_pause).unwrap_or(MAX_BACKOFF),
        };
        Self { active_at: now, tag, backoff, is_ignored: false }
    }

    pub fn is_idle(self, now: u64) -> bool {
        now.saturating_sub(self.active_at) >= IDLE_AFTER << self.backoff.min(MAX_BACKOFF)
    }
}

/// What anybody can see of a member's work. A hit stamps no time, but it does count a use.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub permits: u32,
    /// The use counts of those permits.
    pub uses: u64,
    /// When its oldest waiter came, now or last time.
    pub waiting_since: u64,
    pub has_waiter: bool,
    /// It has a permit whose resource is not idle.
    pub is_busy: bool,
}

impl Usage {
    /// `permits << 19 | a checksum of what changes with each acquire`.
    fn pack(self) -> u32 {
        self.permits << 19 | (self.uses.wrapping_add(self.waiting_since) % (1 << 19)) as u32
    }

    /// A member that loses a resource changes its checksum without doing anything.
    fn shows_acquire_since(self, before: u32) -> bool {
        self.pack() != before && self.pack() >> 19 >= before >> 19
    }
}

/// A member's status as a review finds it, which has yet to be [stored](Activity::store).
#[derive(Clone, Copy)]
pub(super) struct Observation {
    pub status: Status,
    before: Status,
    usage: Usage,
}

impl Activity {
    fn status(&self) -> Status {
        Status::unpack(self.status.load(SeqCst))
    }

    pub fn set_aware(&self, member: u64) {
        self.aware_member.store(tag(member, 0), SeqCst);
    }

    /// False for a member of the first release, which goes by the smallest `max_size` of all.
    pub fn is_aware(&self, member: u64) -> bool {
        self.aware_member.load(SeqCst) == tag(member, 0)
    }

    pub fn is_ignored(&self, member: u64, max_size: u32) -> bool {
        let status = self.status();
        status.is_ignored && status.tag == tag(member, max_size)
    }

    /// Notes that the member itself is active, and says whether it had been ignored.
    pub fn stamp(&self, member: u64, max_size: u32) -> bool {
        let (tag, now) = (tag(member, max_size), now_ms());
        let stamp =
            |word| Some(Status::unpack(word).active(tag, now).pack()).filter(|&it| it != word);
        let before = self.status.fetch_update(SeqCst, SeqCst, stamp);
        before.is_ok_and(|word| Status::unpack(word).is_ignored)
    }

    /// Compares a member's usage with that of the last review. This writes nothing.
    pub fn observe(&self, member: u64, max_size: u32, usage: Usage) -> Observation {
        // The clock is read after the word, so a time in the future is from before a reboot.
        let (before, tag, now) = (self.status(), tag(member, max_size), now_ms());
        // An ignored member has no lease, so it is busy only with destroying or checking.
        let was_active = before.tag != tag
            || before.active_at > now
            || usage.has_waiter
            || usage.is_busy && !before.is_ignored
            || usage.shows_acquire_since(self.usage.load(SeqCst));
        // That activity came before the reviewer's own, which is now.
        let status = if was_active { before.active(tag, now.saturating_sub(1)) } else { before };
        Observation { status, before, usage }
    }

    /// Stores a review's result, unless the status has changed since it was observed. The status
    /// goes first, so that no other review finds the new usage with the old status. Says whether
    /// the member had been ignored, and is not now.
    pub fn store(&self, Observation { status, before, usage }: Observation) -> bool {
        let _ = self.status.compare_exchange(before.pack(), status.pack(), SeqCst, SeqCst);
        self.usage.store(usage.pack(), SeqCst);
        before.is_ignored && !status.is_ignored
    }
}
