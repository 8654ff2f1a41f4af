//! What the benchmarks here and in `perf/` share.

mod mutex_pool;
mod waiting_ring;

pub use mutex_pool::{MutexLease, MutexPool};
pub use waiting_ring::WaitingRing;

/// Operations in one instruction count: enough to drown the harness's own few.
pub const REPEATS: u64 = 1000;
