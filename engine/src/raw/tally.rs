//! Counting. A hit counts only on its own slot, and a snapshot adds the slots up.
//!
//! Words only rise, and each figure is a sum of words. So none ever seems to go down,
//! whenever it is read and wherever a process dies.

use std::sync::atomic::AtomicU64;

use super::Refusal;
use crate::histogram::Recorder;
use crate::sys::{Nanos, Relaxed};
use crate::{Evictions, Fallbacks, Histogram, Stats, Unmoved};

/// Why a resource is retired.
#[derive(Clone, Copy, Debug)]
pub(super) enum Reason {
    IdleTimeout,
    Evict,
    Shutdown,
    Discard,
    Rebalance,
    Lifetime,
    Unhealthy,
}

/// Relaxed throughout: a statistic orders nothing. Loom leaves it out.
#[derive(Default)]
#[repr(transparent)]
struct Counter(AtomicU64);

impl Counter {
    fn add(&self, amount: u64) {
        self.0.fetch_add(amount, Relaxed);
    }

    fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

/// Part of a ledger's format.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Tally {
    /// Leases that were waited for. The meters count the others.
    served: Counter,
    timed_out: Counter,
    closed: Counter,
    saturated: Counter,
    rejected: Counter,
    failed: Counter,
    created: Counter,
    leaks: Counter,
    revoked: Counter,
    evicted: [Counter; 7],
    moved: Counter,
    unmoved: [Counter; 6],
    waits: Recorder,
    creations: Recorder,
}

impl Tally {
    pub fn refused(&self, refusal: Refusal) {
        let counter = match refusal {
            Refusal::Timeout => &self.timed_out,
            Refusal::Closed => &self.closed,
            Refusal::Saturated => &self.saturated,
            Refusal::Deadlock
            | Refusal::TooManyWaiters
            | Refusal::Unavailable
            | Refusal::Unshared => &self.rejected,
            Refusal::CreateFailed => &self.failed,
            Refusal::Cancelled | Refusal::Stale | Refusal::WrongThread => return,
        };
        counter.add(1);
    }

    /// Starts from zero, in a fork child.
    pub fn forget(&self) {
        // SAFETY: a tally is `repr(C)`, and all counters.
        let counters = unsafe {
            let count = size_of::<Self>() / size_of::<Counter>();
            std::slice::from_raw_parts(std::ptr::from_ref(self).cast::<Counter>(), count)
        };
        counters.iter().for_each(|counter| counter.0.store(0, Relaxed));
    }

    pub fn moved(&self) {
        self.moved.add(1);
    }

    /// Counts a connection that is closed for a rival.
    pub fn unmoved(&self, reason: Unmoved) {
        self.evicted(Reason::Rebalance);
        self.unmoved[reason as usize - 1].add(1);
    }

    pub fn revoked(&self) {
        self.revoked.add(1);
    }

    pub fn leaked(&self) {
        self.leaks.add(1);
    }

    pub fn created(&self) {
        self.created.add(1);
    }

    pub(super) fn evicted(&self, reason: Reason) {
        self.evicted[reason as usize].add(1);
    }

    pub fn waited(&self, time: Nanos) {
        self.waits.record(time);
    }

    pub fn served(&self) {
        self.served.add(1);
    }

    pub fn ran_factory(&self, time: Nanos) {
        self.creations.record(time);
    }

    /// The times in the queue and in the factory, given the meters' count.
    pub fn times(&self, unqueued: u64) -> (Histogram, Histogram) {
        (self.waits.read(unqueued), self.creations.read(0))
    }

    /// The counters, given the meters' count.
    pub fn read(&self, unqueued: u64) -> Stats {
        let evicted = |reason: Reason| self.evicted[reason as usize].get();
        let unmoved = |reason: Unmoved| self.unmoved[reason as usize - 1].get();
        let waits = self.waits.read(0);
        Stats {
            acquired: unqueued.saturating_add(self.served.get()),
            timed_out: self.timed_out.get(),
            closed: self.closed.get(),
            saturated: self.saturated.get(),
            rejected: self.rejected.get(),
            failed: self.failed.get(),
            created: self.created.get(),
            waits: waits.count(),
            wait_time: waits.sum(),
            evicted: Evictions {
                idle_timeout: evicted(Reason::IdleTimeout),
                evict: evicted(Reason::Evict),
                shutdown: evicted(Reason::Shutdown),
                discard: evicted(Reason::Discard),
                rebalance: evicted(Reason::Rebalance),
                lifetime: evicted(Reason::Lifetime),
                unhealthy: evicted(Reason::Unhealthy),
            },
            leaks: self.leaks.get(),
            revoked: self.revoked.get(),
            moved: self.moved.get(),
            unmoved: Fallbacks {
                encrypted: unmoved(Unmoved::Encrypted),
                unsupported: unmoved(Unmoved::Unsupported),
                session: unmoved(Unmoved::Session),
                no_handle: unmoved(Unmoved::NoHandle),
                mismatch: unmoved(Unmoved::Mismatch),
                undelivered: unmoved(Unmoved::Undelivered),
            },
            ..Stats::default()
        }
    }
}
