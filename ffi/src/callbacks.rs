//! The callback form.

use engine::driver::{self, FastAcquire};
use engine::raw::{Core, FastRelease, Form, Lease, Test};

use crate::boundary::{self, FOREVER, guard, guard_with_thread, lp_pool, output, pool_in_form};
use crate::fast_path;
use crate::lease::lp_lease;
use crate::status::{self, lp_status};

/// # Safety
/// The contract of `lp_acquire_timeout`.
#[inline(always)]
unsafe fn acquire(pool: *mut lp_pool, timeout_ms: u64, out: *mut lp_lease) -> lp_status {
    // SAFETY: passed on from the caller.
    unsafe {
        if !out.is_null()
            && let Some(lease) = fast_path::acquire(pool, Form::Callbacks)
        {
            out.write(lease);
            return status::OK;
        }
        acquire_checked(pool, out, timeout_ms)
    }
}

/// All but the fast path of a plain pool. It is `extern "C"`: it cannot unwind, so that path jumps
/// to it and needs no frame.
///
/// # Safety
/// As for [`acquire`].
#[inline(never)]
unsafe extern "C" fn acquire_checked(
    pool: *mut lp_pool,
    out: *mut lp_lease,
    timeout_ms: u64,
) -> lp_status {
    // SAFETY: passed on from the caller; the test and the lease are this pool's.
    guard_with_thread(|thread| unsafe {
        let (core, out) = (pool_in_form(pool, Form::Callbacks)?, output(out)?);
        let validate = |resource| driver::hooks(core).test(Test::Validate, resource);
        let lease = match driver::acquire_checked(core, thread, validate) {
            FastAcquire::Leased(lease) => lease,
            fast => driver::acquire(core, boundary::wait(timeout_ms), fast)
                .map_err(|failure| status::of_acquire(core, failure.0))?,
        };
        out.write(lp_lease::new(core, lease));
        Ok(status::OK)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_acquire(pool: *mut lp_pool, lease: *mut lp_lease) -> lp_status {
    // SAFETY: the header's contract.
    unsafe { acquire(pool, FOREVER, lease) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_try_acquire(pool: *mut lp_pool, lease: *mut lp_lease) -> lp_status {
    // SAFETY: the header's contract.
    unsafe { acquire(pool, 0, lease) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_acquire_timeout(
    pool: *mut lp_pool,
    timeout_ms: u64,
    lease: *mut lp_lease,
) -> lp_status {
    // SAFETY: the header's contract.
    unsafe { acquire(pool, timeout_ms, lease) }
}

/// # Safety
/// Each must be null or valid.
#[inline]
unsafe fn open<'a>(
    pool: *mut lp_pool,
    lease: *const lp_lease,
) -> Result<(&'a Core, Lease), lp_status> {
    // SAFETY: passed on from the caller.
    unsafe {
        let core = pool_in_form(pool, Form::Callbacks)?;
        Ok((core, lp_lease::open(lease, core)?))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_release(pool: *mut lp_pool, lease: *const lp_lease) -> lp_status {
    // SAFETY: the header's contract.
    unsafe {
        match fast_path::release(pool, Form::Callbacks, lease) {
            FastRelease::Done => status::OK,
            fast => release_checked(pool, lease, fast),
        }
    }
}

/// # Safety
/// The contract of `lp_release`.
#[inline(never)]
unsafe extern "C" fn release_checked(
    pool: *mut lp_pool,
    lease: *const lp_lease,
    fast: FastRelease,
) -> lp_status {
    // SAFETY: passed on from the caller, and `open` checks that the lease is from this pool.
    guard_with_thread(|thread| unsafe {
        if fast == FastRelease::Unfinished {
            driver::finish_release(pool_in_form(pool, Form::Callbacks)?);
        } else {
            let (core, lease) = open(pool, lease)?;
            let reset = |resource| driver::hooks(core).test(Test::Reset, resource);
            driver::release_checked(core, thread, lease, true, reset).map_err(status::of)?;
        }
        Ok(status::OK)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_discard(pool: *mut lp_pool, lease: *const lp_lease) -> lp_status {
    // SAFETY: as in `release_checked`.
    guard(|| unsafe {
        let (core, lease) = open(pool, lease)?;
        driver::discard(core, lease).map_err(status::of)?;
        Ok(status::OK)
    })
}
