//! Where an unnamed pool counts its waits. Each is counted by the thread that waited, so that
//! hand-overs on different CPUs do not write the same cache lines.

use std::sync::atomic::AtomicU64;

use crossbeam_utils::CachePadded;
use once_cell::race::OnceBox;

use super::histogram::{Histogram, Recorder};
use crate::sys::{Nanos, Relaxed};

const SHARDS: usize = 8;

/// Relaxed: a statistic orders nothing. loom does not model it.
#[derive(Default)]
struct Shard {
    leases: AtomicU64,
    times: Recorder,
}

/// A `lane` argument is the index of the caller's lane. The first wait allocates the shards.
#[derive(Default)]
pub(crate) struct WaitShards(OnceBox<[CachePadded<Shard>; SHARDS]>);

impl WaitShards {
    #[inline]
    fn shard(&self, lane: u32) -> &Shard {
        &self.0.get_or_init(Box::default)[lane as usize % SHARDS]
    }

    fn iter(&self) -> impl Iterator<Item = &Shard> {
        self.0.get().into_iter().flatten().map(|shard| &**shard)
    }

    #[inline]
    pub fn record_wait(&self, lane: u32, time: Nanos) {
        self.shard(lane).times.record(time);
    }

    #[inline]
    pub fn count_lease(&self, lane: u32) {
        self.shard(lane).leases.fetch_add(1, Relaxed);
    }

    /// The leases that were waited for.
    pub(super) fn leases(&self) -> u64 {
        self.iter().map(|shard| shard.leases.load(Relaxed)).sum()
    }

    /// `others`, and the times of these waits.
    pub(super) fn times(&self, others: Histogram) -> Histogram {
        self.iter().fold(others, |sum, shard| sum.plus(&shard.times.read(0)))
    }

    pub fn bytes(&self) -> usize {
        self.0.get().map_or(0, size_of_val)
    }

    pub fn reset_after_fork(&self) {
        for shard in self.iter() {
            shard.leases.store(0, Relaxed);
            shard.times.clear();
        }
    }
}
