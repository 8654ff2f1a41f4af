//! What the benchmarks here and in `perf/` share.

mod c_pool;
mod mutex_pool;
mod task_ring;
mod waiting_ring;

pub use c_pool::CPool;
pub use mutex_pool::{MutexLease, MutexPool};
pub use task_ring::{TaskRing, task_ring};
pub use waiting_ring::WaitingRing;

/// Operations in one instruction count: enough to drown the harness's own few.
pub const REPEATS: u64 = 1000;
