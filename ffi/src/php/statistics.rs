//! Counters that only the PHP extension has. `php/src/support/wires.h` is the contract.

use crate::boundary::{guard, input, lp_pool};
use crate::status;

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_statement_counts(
    pool: *const lp_pool,
    hits: &mut u64,
    misses: &mut u64,
) {
    guard(|| {
        // SAFETY: the header's contract.
        (*hits, *misses) = unsafe { input(pool) }?.statement_counts();
        Ok(status::OK)
    });
}

#[unsafe(no_mangle)]
extern "C" fn lanepool_pool_members(pool: &lp_pool) -> u32 {
    pool.members()
}

#[unsafe(no_mangle)]
extern "C" fn lanepool_pool_permits(pool: &lp_pool) -> u32 {
    pool.permits()
}
