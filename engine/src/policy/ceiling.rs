//! The ceiling: a temporary limit at the number of resources that a full server has accepted.
//!
//! It only keeps permits from being taken, and evicts nothing. Now and then it admits one more, as
//! a *probe*. If the server accepts that, the ceiling rises with each new resource, until the
//! server refuses again.

// loom does not model the word: no model's server is full.
use std::sync::atomic::AtomicU64;

use crate::sys::{Nanos, SeqCst};
use crate::types::Clock;

const MILLISECOND: Nanos = 1_000_000;
/// The time from a refusal to the next probe, in milliseconds.
const PROBE_INTERVAL: u64 = 250;
/// A probe that has no answer after this many milliseconds is joined by another.
const PROBE_TIMEOUT: u64 = 2000;
/// A ceiling ends this many milliseconds after a probe was due, if nobody has needed one.
const LIFETIME: u64 = 5000;
const MAX_PERMITS: u32 = (1 << 23) - 1;

/// `probe_at << 24 | is_rising << 23 | permits`.
#[derive(Clone, Copy)]
struct Word {
    permits: u32,
    /// The server has refused nothing since the last probe began.
    is_rising: bool,
    /// In milliseconds.
    probe_at: u64,
}

impl Word {
    fn new(permits: u32, is_rising: bool, pause: u64, clock: &Clock) -> Self {
        Self { permits, is_rising, probe_at: clock.now() / MILLISECOND + pause }
    }

    /// `None` unless there is a ceiling. The clock is read after the word, so a probe that is
    /// further ahead than any pause is damage, or from before a reboot.
    fn unpack(word: u64, clock: &Clock) -> Option<Self> {
        let (permits, probe_at) = (word as u32 & MAX_PERMITS, word >> 24);
        let is_current = |now| probe_at <= now + PROBE_TIMEOUT && now < probe_at + LIFETIME;
        let is_rising = word >> 23 & 1 != 0;
        (permits > 0 && is_current(clock.now() / MILLISECOND)).then_some(Self {
            permits,
            is_rising,
            probe_at,
        })
    }

    fn pack(self) -> u64 {
        let permits = u64::from(self.permits.min(MAX_PERMITS));
        self.probe_at << 24 | u64::from(self.is_rising) << 23 | permits
    }
}

/// The members of a shared budget have one in common. Part of the shared file's format, where any
/// value is valid. Members of the first release know nothing of it.
#[derive(Default)]
#[repr(transparent)]
pub(crate) struct Ceiling(AtomicU64);

impl Ceiling {
    fn read(&self, clock: &Clock) -> Option<Word> {
        Word::unpack(self.0.load(SeqCst), clock)
    }

    /// False if no server has been full yet. This reads no clock.
    pub fn was_ever_set(&self) -> bool {
        self.0.load(SeqCst) != 0
    }

    /// How many permits may be out, if there is a ceiling below `limit`.
    pub fn below(&self, limit: u32, clock: &Clock) -> Option<u32> {
        self.read(clock).map(|word| word.permits).filter(|&permits| permits < limit)
    }

    /// `limit`, or the ceiling if that is lower.
    pub fn cap(&self, limit: u32, clock: &Clock) -> u32 {
        self.below(limit, clock).unwrap_or(limit)
    }

    /// Whether one more permit may be taken while `out` are out. If that takes a probe, this has
    /// claimed it.
    pub fn admits(&self, out: u32, clock: &Clock) -> bool {
        let mut has_room = false;
        let probe = |word| {
            let word = Word::unpack(word, clock).filter(|word| out >= word.permits);
            has_room = word.is_none();
            let is_due = clock.now() / MILLISECOND >= word?.probe_at;
            is_due.then(|| Word::new(out + 1, true, PROBE_TIMEOUT, clock).pack())
        };
        self.0.fetch_update(SeqCst, SeqCst, probe).is_ok() || has_room
    }

    /// Notes that the server has refused a login, while `others` permits were out besides. With
    /// none, callers log in one at a time, and each is a probe.
    pub fn lower_to(&self, others: u32, clock: &Clock) {
        self.0.store(Word::new(others.max(1), others == 0, PROBE_INTERVAL, clock).pack(), SeqCst);
    }

    /// Notes that the server has accepted a login, and says whether that raised the ceiling. It
    /// makes room for two, so the logins in progress double with each round.
    pub fn raise(&self, out: impl Fn() -> u32, clock: &Clock) -> bool {
        let raise = |word| {
            let word =
                Word::unpack(word, clock).filter(|it| it.is_rising && out() >= it.permits)?;
            Some(Word { permits: word.permits + 2, ..word }.pack())
        };
        self.0.fetch_update(SeqCst, SeqCst, raise).is_ok()
    }

    /// Whether a ceiling keeps the permits at `out`, and the server has refused nothing `since`.
    pub fn is_untested(&self, out: u32, since: Nanos, clock: &Clock) -> bool {
        let is_older =
            |it: Word| it.is_rising || it.probe_at <= since / MILLISECOND + PROBE_INTERVAL;
        self.read(clock).is_some_and(|word| out >= word.permits && is_older(word))
    }

    /// When the waiters should next be offered a permit, if there is a ceiling.
    pub fn next_probe(&self, clock: &Clock) -> Option<Nanos> {
        let (at, now) = (self.read(clock)?.probe_at * MILLISECOND, clock.now());
        Some(if at > now { at } else { now + PROBE_INTERVAL * MILLISECOND })
    }

    pub fn reset_after_fork(&self) {
        self.0.store(0, SeqCst);
    }
}
