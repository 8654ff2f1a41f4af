//! The step form, which is the core's state machine as it is: beginning an operation.

use std::ptr::NonNull;
use std::sync::Arc;

use engine::driver::{self, FastAcquire};
use engine::raw::{self, Core, FastRelease, Form, Lease, Op, Step};

use crate::boundary::{self, Outcome, guard, guard_with_thread, lp_pool, output, pool_in_form};
use crate::fast_path;
use crate::lease::lp_lease;
use crate::op::{ENDED, lp_op, report, report_lease, report_unless_misuse};
use crate::status::{self, lp_status};

const ACQUIRE_POLLED: u32 = 1;

/// # Safety
/// `out` must be writable, and `start` must begin an operation on `core`.
#[inline(never)]
pub unsafe fn begin(
    out: NonNull<lp_op>,
    core: &Core,
    start: impl FnOnce(&mut Op) -> Step,
) -> Outcome {
    let mut op = Op::default();
    let step = start(&mut op);
    // SAFETY: passed on from the caller.
    unsafe { report_unless_misuse(out, core, op, step) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_op_acquire(
    pool: *mut lp_pool,
    timeout_ms: u64,
    flags: u32,
    op: *mut lp_op,
) -> lp_status {
    // SAFETY: the header's contract.
    unsafe {
        if let Some(out) = NonNull::new(op).filter(|_| flags & !ACQUIRE_POLLED == 0)
            && let Some(lease) = fast_path::acquire(pool, Form::Steps)
        {
            return report_lease(out, pool, lease);
        }
        acquire_checked(pool, timeout_ms, flags, op)
    }
}

/// All but the fast path of a plain pool.
///
/// # Safety
/// The contract of `lp_op_acquire`.
#[inline(never)]
unsafe extern "C" fn acquire_checked(
    pool: *mut lp_pool,
    timeout_ms: u64,
    flags: u32,
    op: *mut lp_op,
) -> lp_status {
    // SAFETY: passed on from the caller; the operation is this pool's.
    guard_with_thread(|thread| unsafe {
        let (core, out) = (pool_in_form(pool, Form::Steps)?, output(op)?);
        let fast = match flags & !ACQUIRE_POLLED {
            // A test is a step of the caller's.
            0 if core.validates() => FastAcquire::Declined,
            0 => driver::acquire_checked(core, thread, |_| true),
            _ => return Err(status::BAD_ARGUMENT),
        };
        match fast {
            FastAcquire::Leased(lease) => Ok(report_lease(out, core, lp_lease::new(core, lease))),
            _ => {
                begin(out, core, |op| fast.begin(core, op, boundary::wait(timeout_ms), flags != 0))
            }
        }
    })
}

/// # Safety
/// Each must be null or valid.
#[inline]
unsafe fn open<'a>(
    pool: *mut lp_pool,
    lease: *const lp_lease,
    op: *mut lp_op,
) -> Result<(&'a Core, Lease, NonNull<lp_op>), lp_status> {
    // SAFETY: passed on from the caller.
    unsafe {
        let (core, out) = (pool_in_form(pool, Form::Steps)?, output(op)?);
        Ok((core, lp_lease::open(lease, core)?, out))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_op_release(
    pool: *mut lp_pool,
    lease: *const lp_lease,
    op: *mut lp_op,
) -> lp_status {
    // SAFETY: the header's contract.
    unsafe {
        if op.is_null() {
            return status::NULL_ARGUMENT;
        }
        let fast = fast_path::release(pool, Form::Steps, lease);
        if fast != FastRelease::Done {
            return release_checked(pool, lease, op, fast);
        }
        (&raw mut (*op).phase).write(ENDED);
    }
    status::OK
}

/// All but the fast path of a plain pool.
///
/// # Safety
/// The contract of `lp_op_release`.
#[inline(never)]
unsafe extern "C" fn release_checked(
    pool: *mut lp_pool,
    lease: *const lp_lease,
    op: *mut lp_op,
    mut fast: FastRelease,
) -> lp_status {
    // SAFETY: passed on from the caller, and `open` checks that the lease is from this pool.
    guard_with_thread(|thread| unsafe {
        if fast == FastRelease::Declined {
            let (core, lease, out) = open(pool, lease, op)?;
            if !core.resets() && core.may_release_fast(lease) {
                fast = core.release_fast(thread, lease);
            }
            match fast {
                FastRelease::Declined => return begin(out, core, |op| core.release(op, lease)),
                FastRelease::Unfinished => {}
                FastRelease::Done => {
                    (&raw mut (*op).phase).write(ENDED);
                    return Ok(status::OK);
                }
            }
        }
        let core = pool_in_form(pool, Form::Steps)?;
        core.finish_release();
        begin(output(op)?, core, |_| Step::Done)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_op_discard(
    pool: *mut lp_pool,
    lease: *const lp_lease,
    op: *mut lp_op,
) -> lp_status {
    // SAFETY: as in `release_checked`.
    guard(|| unsafe {
        let (core, lease, out) = open(pool, lease, op)?;
        begin(out, core, |op| core.discard(op, lease))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_op_chore(pool: *mut lp_pool, op: *mut lp_op) -> lp_status {
    guard(|| {
        let (out, mut op) = (output(op)?, Op::default());
        let chore: Option<(Arc<Core>, Step)> = if pool.is_null() {
            driver::run_chores();
            raw::next_chore(&mut op)
        } else {
            // SAFETY: the header's contract.
            let core = unsafe { pool_in_form(pool, Form::Steps) }?;
            core.next_chore(&mut op).map(|step| (core.share(), step))
        };
        // SAFETY: the header's contract. The chore's slot keeps `lp_pool_free` away.
        Ok(chore.map_or(status::OK, |(core, step)| unsafe { report(out, &core, op, step) }))
    })
}
