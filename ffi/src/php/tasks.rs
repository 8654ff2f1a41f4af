//! Acquires and leases that belong to one of a thread's tasks. `php/src/support/task_leases.h` is
//! the contract.

use std::ptr::NonNull;

use engine::driver::{self, FastAcquire};
use engine::raw::{CYCLE_CHECK_INTERVAL, Form};

use crate::boundary::{self, guard, guard_with_thread, input, lp_pool, pool_in_form};
use crate::lease::lp_lease;
use crate::op::lp_op;
use crate::status::{self, lp_status};
use crate::{resuming, steps};

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_op_acquire_for_task(
    pool: *mut lp_pool,
    timeout_ms: u64,
    task: u32,
    op: NonNull<lp_op>,
) -> lp_status {
    // SAFETY: the header's contract; the pool has no test, where the fast path is tried.
    guard_with_thread(|thread| unsafe {
        let (core, wait) = (pool_in_form(pool, Form::Steps)?, boundary::wait(timeout_ms));
        let fast = (!core.validates()).then(|| driver::acquire_checked(core, thread, |_| true));
        steps::begin(op, core, |op| match fast {
            None | Some(FastAcquire::Declined) => core.acquire_for_task(op, wait, task),
            Some(fast) => fast.begin(core, op, wait, true),
        })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_lease_bind(pool: *const lp_pool, lease: *const lp_lease, task: u32) {
    // SAFETY: the header's contract, and `open` checks that the lease is from this pool.
    guard(|| unsafe {
        let core = input(pool)?;
        core.bind_to_task(lp_lease::open(lease, core)?, task);
        Ok(status::OK)
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_op_poll_interval(op: *const lp_op) -> u64 {
    // SAFETY: the header's contract.
    let may_overtake = unsafe { resuming::pending(op) }.is_ok_and(|(_, op)| op.may_overtake());
    if may_overtake { CYCLE_CHECK_INTERVAL.as_nanos() as u64 } else { 0 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_pool_holds_back(pool: *const lp_pool) -> bool {
    // SAFETY: the header's contract.
    unsafe { input(pool) }.is_ok_and(lp_pool::holds_back)
}
