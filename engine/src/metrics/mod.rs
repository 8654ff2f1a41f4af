//! Counting what a pool does, and the types in which users read the counts.

mod counters;
mod histogram;
mod slot_stats;
mod snapshot;
mod stats;
mod wait_shards;

pub(crate) use self::counters::{Counters, EvictReason};
pub use self::histogram::Histogram;
pub(crate) use self::slot_stats::SlotStats;
pub use self::snapshot::{Holder, Holding, Limiter, Snapshot, Waiters};
pub use self::stats::{Evictions, Fallbacks, Stats};
pub(crate) use self::wait_shards::WaitShards;
