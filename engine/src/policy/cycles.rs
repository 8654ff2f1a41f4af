//! Finding a cycle of waits: pools whose permits are held by tasks that wait for those same pools.
//!
//! A task that has waited for a while marks each of its permits with what it waits for, and renews
//! the marks at each check. A mark need not be cleared. It only says that its wait lasted from one time to
//! another, so a dead or stopped process, or a wait that has ended, is never part of a later cycle.

use std::sync::atomic::AtomicU64;

use super::nesting::Level;
use crate::sys::{NEVER, Nanos, SeqCst};

/// How often a task that waits while it holds a permit checks. loom models have no clock for that.
pub(crate) const CHECK_INTERVAL: Nanos = if cfg!(loom) { NEVER } else { 25_000_000 };

/// A cycle is ended once it has lasted this long. By then each of its tasks has seen it, and has
/// had its own pool keep capacity.
const CONFIRM_AFTER: Nanos = CHECK_INTERVAL.saturating_mul(3);

/// A cycle that a kept permit can end has to last this long. One whose wait has failed looks like
/// that too while its task releases, but it lasts no longer.
const TAKE_KEPT_AFTER: Nanos = CONFIRM_AFTER.saturating_mul(2);

/// The most pools that a search follows.
const MOST_POOLS: usize = 64;

/// Names a budget to the other processes of the host.
pub(crate) type PoolKey = u64;

/// Every key is below this, which leaves room for a level in its word.
pub(crate) const KEYS: PoolKey = 1 << 56;

/// A wait for `pool`, which began at `since` and still went on at `seen_at`.
#[derive(Clone, Copy)]
pub(crate) struct Blocked {
    pub pool: PoolKey,
    pub level: Level,
    pub since: Nanos,
    pub seen_at: Nanos,
}

/// The last long wait of a permit's holder. Part of the shared file's format, and any contents are
/// valid. loom does not model it.
///
/// `SeqCst`: `seen_at` is 0 while the rest changes, so a reader that finds the same `seen_at` before
/// and after the rest has read one wait.
#[derive(Default)]
#[repr(C)]
pub(crate) struct WaitMark {
    /// The key, and above that the level.
    pool: AtomicU64,
    since: AtomicU64,
    seen_at: AtomicU64,
}

impl WaitMark {
    pub fn set(&self, Blocked { pool, level, since, seen_at }: Blocked) {
        let pool = pool + u64::from(level) * KEYS;
        if (self.pool.load(SeqCst), self.since.load(SeqCst)) != (pool, since) {
            self.seen_at.store(0, SeqCst);
            self.pool.store(pool, SeqCst);
            self.since.store(since, SeqCst);
        }
        self.seen_at.store(seen_at, SeqCst);
    }

    pub fn clear(&self) {
        if self.seen_at.load(SeqCst) != 0 {
            self.seen_at.store(0, SeqCst);
        }
    }

    pub fn get(&self) -> Option<Blocked> {
        let seen_at = self.seen_at.load(SeqCst);
        let (word, since) = (self.pool.load(SeqCst), self.since.load(SeqCst));
        let (pool, level) = (word % KEYS, (word / KEYS) as Level);
        (seen_at != 0 && self.seen_at.load(SeqCst) == seen_at).then_some(Blocked {
            pool,
            level,
            since,
            seen_at,
        })
    }
}

/// The tasks that use a pool's permits, if each has had a long wait.
pub(crate) struct BlockedHolders {
    waits: Vec<Blocked>,
    /// The lowest level that the pool could serve now, or `None` if every permit is in use.
    lowest_served: Option<Level>,
}

impl BlockedHolders {
    /// `marks` has an item for each permit that is in use. `None` if the pool could serve anybody.
    pub fn new<'a>(
        marks: impl Iterator<Item = &'a WaitMark>,
        limit: u32,
        lowest_admitted: impl FnOnce() -> Level,
    ) -> Option<Self> {
        let waits = marks.map(WaitMark::get).collect::<Option<Vec<_>>>()?;
        let lowest_served = (waits.len() < limit as usize).then(lowest_admitted);
        (lowest_served != Some(0)).then_some(Self { waits, lowest_served })
    }
}

/// A pool that has nothing for some waiters until one of its holders goes on.
pub(crate) struct StuckPool {
    pub key: PoolKey,
    /// How a message calls it.
    pub label: String,
    pub holders: BlockedHolders,
}

/// How one of a cycle's waits ends it.
pub(crate) enum Remedy {
    Fail,
    /// Its pool has a permit to spare, and keeps that for a higher level.
    TakeKeptPermit,
}

/// The pools that a wait for the first of them depends on, each of which depends on the first.
pub(crate) struct Cycle(Vec<StuckPool>);

impl Cycle {
    /// Follows the marks from `first`. `read` gives `None` for a pool that is not stuck.
    pub fn find(first: StuckPool, read: impl Fn(PoolKey) -> Option<StuckPool>) -> Option<Self> {
        let mut cycle = Self(vec![first]);
        while let Some(key) = cycle.next_unread() {
            cycle.0.push(read(key).filter(|_| cycle.0.len() < MOST_POOLS)?);
        }
        (cycle.leads_back() && !cycle.can_serve_a_wait()).then_some(cycle)
    }

    fn can_serve_a_wait(&self) -> bool {
        let serves = |pool: &StuckPool, wait: &Blocked| {
            pool.key == wait.pool && pool.holders.lowest_served.is_some_and(|it| wait.level >= it)
        };
        self.waits().any(|wait| self.0.iter().any(|pool| serves(pool, wait)))
    }

    fn waits(&self) -> impl Iterator<Item = &Blocked> {
        self.0.iter().flat_map(|pool| &pool.holders.waits)
    }

    fn next_unread(&self) -> Option<PoolKey> {
        self.waits().map(|it| it.pool).find(|&key| self.0.iter().all(|pool| pool.key != key))
    }

    /// Whether every pool depends on the first. If not, the first only waits behind a cycle.
    fn leads_back(&self) -> bool {
        let mut keys = vec![self.0[0].key];
        while let Some(pool) = self.0.iter().find(|pool| {
            !keys.contains(&pool.key) && pool.holders.waits.iter().any(|it| keys.contains(&it.pool))
        }) {
            keys.push(pool.key);
        }
        keys.len() == self.0.len()
    }

    fn last_arrival(&self) -> Nanos {
        self.waits().map(|it| it.since).max().unwrap_or(NEVER)
    }

    /// For how long all of the waits are known to have gone on at once. `None` if the marks show no
    /// such time, or if the wait that began at `since` is not among them.
    pub fn duration(&self, since: Nanos) -> Option<Nanos> {
        let last_seen = self.waits().map(|it| it.seen_at).min()?;
        self.waits()
            .any(|it| it.since == since)
            .then(|| last_seen.checked_sub(self.last_arrival()))?
    }

    /// What the wait that began at `since` does, if it is the one to end the cycle: the last to
    /// begin of those that only a kept permit holds back, or else of all. The marks of a wait that
    /// has failed stay the latest until its permits have other holders, so a cycle ends with one
    /// error.
    pub fn remedy(&self, since: Nanos) -> Option<Remedy> {
        let has_spare =
            |key| self.0.iter().any(|it| it.key == key && it.holders.lowest_served.is_some());
        let held_back = self.waits().filter(|it| has_spare(it.pool)).map(|it| it.since).max();
        let (remedy, wait, after) = match held_back {
            Some(wait) => (Remedy::TakeKeptPermit, wait, TAKE_KEPT_AFTER),
            None => (Remedy::Fail, self.last_arrival(), CONFIRM_AFTER),
        };
        (since == wait && self.duration(since) >= Some(after)).then_some(remedy)
    }

    pub fn has_several_tasks(&self) -> bool {
        let last = self.last_arrival();
        self.waits().any(|it| it.since != last)
    }

    pub fn labels(self) -> Vec<String> {
        self.0.into_iter().map(|pool| pool.label).collect()
    }
}
