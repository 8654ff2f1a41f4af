//! Counting. A hit counts only on its own slot, and a snapshot adds the slots up.

use std::time::Duration;

use super::slot::Kind;
use super::{Core, Refusal, worker};
use crate::sys::{AtomicU64, Nanos, Relaxed};
use crate::{Evictions, Fallbacks, Stats, Unmoved};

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

/// Relaxed throughout: a statistic orders nothing.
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
    waits: Counter,
    wait_time: Counter,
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
        self.waits.add(1);
        self.wait_time.add(time);
    }
}

impl Core {
    /// A snapshot, which is exact when the pool is at rest. A named pool counts all its members.
    pub fn stats(&self) -> Stats {
        self.reach_budget();
        self.member().map(|member| member.ledger.sweep());
        let tally = self.tally();
        let evicted = |reason: Reason| tally.evicted[reason as usize].get();
        let unmoved = |reason: Unmoved| tally.unmoved[reason as usize - 1].get();
        let mut stats = Stats {
            max_size: self.budget.read().1,
            waiting: self.queue.waiting(),
            timed_out: tally.timed_out.get(),
            closed: tally.closed.get(),
            saturated: tally.saturated.get(),
            rejected: tally.rejected.get(),
            failed: tally.failed.get(),
            created: tally.created.get(),
            waits: tally.waits.get(),
            wait_time: Duration::from_nanos(tally.wait_time.get()),
            evicted: Evictions {
                idle_timeout: evicted(Reason::IdleTimeout),
                evict: evicted(Reason::Evict),
                shutdown: evicted(Reason::Shutdown),
                discard: evicted(Reason::Discard),
                rebalance: evicted(Reason::Rebalance),
                lifetime: evicted(Reason::Lifetime),
                unhealthy: evicted(Reason::Unhealthy),
            },
            leaks: tally.leaks.get(),
            revoked: tally.revoked.get(),
            moved: tally.moved.get(),
            unmoved: Fallbacks {
                encrypted: unmoved(Unmoved::Encrypted),
                unsupported: unmoved(Unmoved::Unsupported),
                session: unmoved(Unmoved::Session),
                no_handle: unmoved(Unmoved::NoHandle),
                mismatch: unmoved(Unmoved::Mismatch),
                undelivered: unmoved(Unmoved::Undelivered),
            },
            in_use: self.closing.load(Relaxed),
            breaker: self.breaker_state(),
            bytes: size_of::<Self>() + self.slots.bytes() + self.lanes.bytes() + self.queue.bytes(),
            ..Stats::default()
        };
        let mine = worker::lane_of(self).map(|lane| lane.index);
        for slot in self.slots.iter() {
            stats.acquired += slot.own_meter.uses();
            let state = slot.state();
            match state.kind() {
                Kind::Vacant | Kind::Promised | Kind::Revoked => {}
                Kind::Reserved => stats.idle += 1,
                Kind::Idle | Kind::Doomed => {
                    stats.idle += 1;
                    stats.idle_elsewhere += u32::from(!self.portable && Some(state.lane()) != mine);
                }
                Kind::Creating | Kind::Leased | Kind::Checking | Kind::Destroying => {
                    stats.in_use += 1
                }
            }
        }
        if let Some(member) = self.member() {
            member.widen(&mut stats);
        }
        stats
    }
}
