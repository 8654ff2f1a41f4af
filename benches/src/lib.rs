//! What Lanepool's benchmarks compare it with.

mod mutex_pool;

pub use mutex_pool::{MutexLease, MutexPool};
