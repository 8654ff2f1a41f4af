//! What a pool that tracks its holders keeps for that: a record of each lease, and a log for leaks.
//!
//! Such a pool keeps every call off the fast path, so it sees each lease begin and end.

use std::sync::{Arc, Mutex};

use crate::budget::Budget;
use crate::metrics::{LeaseDetails, LeaseRecord};
use crate::slots::Slot;
use crate::sync::SegmentedVec;
use crate::types::Clock;

/// Writes one leak's report.
pub type LeakWriter<'a> = Box<dyn FnMut(&LeaseDetails) + 'a>;

/// Where a step-form pool reports its leaks, although their holders are asleep or stuck. It is used
/// on a thread of the engine's.
pub trait LeakLog: Send + Sync {
    /// With `None` the holders get [`Step::Leak`](super::Step::Leak) instead.
    fn open(&self) -> Option<LeakWriter<'_>>;
}

#[derive(Default)]
pub(super) struct Tracker {
    /// By slot index: an unnamed pool's records, and those for which a shared budget has no room.
    records: SegmentedVec<LeaseRecord>,
    /// It is only ever tried, since a fork child may have inherited it locked.
    log: Mutex<Option<Arc<dyn LeakLog>>>,
}

impl Tracker {
    /// The record of a slot's lease, or of its last.
    pub fn record<'a>(&'a self, budget: &'a Budget, slot: &Slot) -> Option<&'a LeaseRecord> {
        let shared = budget.member().and_then(|member| member.lease_record(slot.permit()));
        shared.or_else(|| self.records.find(slot.index))
    }

    pub fn begin(&self, budget: &Budget, slot: &Slot, clock: &Clock) {
        let now = clock.now();
        if !budget.member().is_some_and(|member| member.begin_lease(slot.permit(), now)) {
            self.records.get(slot.index).begin(0, now);
        }
    }

    /// The slot must still have its permit.
    pub fn end(&self, budget: &Budget, slot: &Slot) {
        self.record(budget, slot).inspect(|record| record.end());
    }

    pub fn set_log(&self, log: Option<Arc<dyn LeakLog>>) {
        if let Ok(mut own) = self.log.try_lock() {
            *own = log;
        }
    }

    pub fn log(&self) -> Option<Arc<dyn LeakLog>> {
        self.log.try_lock().ok()?.clone()
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.records.bytes()
    }

    pub fn reset_after_fork(&self) {
        self.records.reset_after_fork();
    }
}
