//! The step form, which is the core's state machine as it is: beginning an operation.

use std::ptr::NonNull;
use std::sync::Arc;

use engine::driver;
use engine::raw::{self, Core, FastRelease, Form, Lease, Op, Step};

use crate::boundary::{self, Outcome, guard, lp_pool, output, pool_in_form};
use crate::fast_path;
use crate::lease::lp_lease;
use crate::op::{ENDED, lp_op, report, report_unless_misuse};
use crate::status::{self, lp_status};

const ACQUIRE_POLLED: u32 = 1;

/// # Safety
/// `out` must be writable, and `start` must begin an operation on `core`.
unsafe fn begin(out: NonNull<lp_op>, core: &Core, start: impl FnOnce(&mut Op) -> Step) -> Outcome {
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
        match acquire_fast(pool, flags, op, Core::acquire_fast) {
            true => status::OK,
            false => acquire_oldest(pool, timeout_ms, flags, op),
        }
    }
}

/// # Safety
/// The contract of `lp_op_acquire`.
#[inline(always)]
unsafe fn acquire_fast(
    pool: *mut lp_pool,
    flags: u32,
    op: *mut lp_op,
    how: fast_path::Acquire,
) -> bool {
    // SAFETY: passed on from the caller. Nothing reads the other fields of an operation that has
    // ended.
    unsafe {
        let is_valid = !op.is_null() && flags & !ACQUIRE_POLLED == 0;
        let Some(lease) = is_valid.then(|| fast_path::acquire(pool, Form::Steps, how)).flatten()
        else {
            return false;
        };
        (&raw mut (*op).size).write(size_of::<lp_op>() as u32);
        (&raw mut (*op).pool).write(pool);
        (&raw mut (*op).lease).write(lease);
        (&raw mut (*op).phase).write(ENDED);
    }
    true
}

/// # Safety
/// The contract of `lp_op_acquire`.
#[inline(never)]
unsafe extern "C" fn acquire_oldest(
    pool: *mut lp_pool,
    timeout_ms: u64,
    flags: u32,
    op: *mut lp_op,
) -> lp_status {
    // SAFETY: passed on from the caller.
    unsafe {
        match acquire_fast(pool, flags, op, Core::acquire_oldest_fast) {
            true => status::OK,
            false => acquire_slow(pool, timeout_ms, flags, op),
        }
    }
}

/// # Safety
/// The contract of `lp_op_acquire`.
#[cold]
#[inline(never)]
unsafe extern "C" fn acquire_slow(
    pool: *mut lp_pool,
    timeout_ms: u64,
    flags: u32,
    op: *mut lp_op,
) -> lp_status {
    // SAFETY: passed on from the caller; the operation is this pool's.
    guard(|| unsafe {
        let (core, out) = (pool_in_form(pool, Form::Steps)?, output(op)?);
        let acquire = match flags {
            0 => Core::acquire,
            ACQUIRE_POLLED => Core::acquire_polled,
            _ => return Err(status::BAD_ARGUMENT),
        };
        begin(out, core, |op| acquire(core, op, boundary::wait(timeout_ms)))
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
        let fast = fast_path::release(pool, Form::Steps, lease, Core::release_fast);
        if fast != FastRelease::Done {
            return release_oldest(pool, lease, op, fast);
        }
        (&raw mut (*op).phase).write(ENDED);
    }
    status::OK
}

/// # Safety
/// The contract of `lp_op_release`, and `op` is not null.
#[inline(never)]
unsafe extern "C" fn release_oldest(
    pool: *mut lp_pool,
    lease: *const lp_lease,
    op: *mut lp_op,
    mut fast: FastRelease,
) -> lp_status {
    // SAFETY: passed on from the caller.
    unsafe {
        if fast == FastRelease::Declined {
            fast = fast_path::release(pool, Form::Steps, lease, Core::release_oldest_fast);
        }
        if fast != FastRelease::Done {
            return release_slow(pool, lease, op, fast);
        }
        (&raw mut (*op).phase).write(ENDED);
    }
    status::OK
}

/// # Safety
/// The contract of `lp_op_release`.
#[cold]
#[inline(never)]
unsafe extern "C" fn release_slow(
    pool: *mut lp_pool,
    lease: *const lp_lease,
    op: *mut lp_op,
    fast: FastRelease,
) -> lp_status {
    // SAFETY: passed on from the caller, and `open` checks that the lease is from this pool.
    guard(|| unsafe {
        if fast == FastRelease::Unfinished {
            let core = pool_in_form(pool, Form::Steps)?;
            core.finish_release();
            return begin(output(op)?, core, |_| Step::Done);
        }
        let (core, lease, out) = open(pool, lease, op)?;
        begin(out, core, |op| core.release(op, lease))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_op_discard(
    pool: *mut lp_pool,
    lease: *const lp_lease,
    op: *mut lp_op,
) -> lp_status {
    // SAFETY: as in `release_slow`.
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
