//! Deadlines and linger times for one resource. `php/src/support/slow_peers.h` is the contract.

use std::time::Duration;

use engine::raw::Resource;

use crate::boundary::lp_pool;

#[unsafe(no_mangle)]
extern "C" fn lanepool_set_linger(pool: &lp_pool, resource: Resource, linger_ms: u32) {
    pool.set_linger(resource, Duration::from_millis(linger_ms.into()));
}

#[unsafe(no_mangle)]
extern "C" fn lanepool_begin_call(pool: &lp_pool, resource: Resource, limit_ms: u32) {
    pool.begin_call(resource, Duration::from_millis(limit_ms.into()));
}

#[unsafe(no_mangle)]
extern "C" fn lanepool_end_call(pool: &lp_pool, resource: Resource) -> bool {
    pool.end_call(resource)
}

#[unsafe(no_mangle)]
extern "C" fn lanepool_swap_session_tag(pool: &lp_pool, resource: Resource, tag: u64) -> u64 {
    pool.swap_session_tag(resource, tag)
}
