//! The callback form.

use engine::driver;
use engine::raw::{Core, Lease, Returned};

use crate::boundary::{self, FOREVER, guard, lp_pool, output, pool_in_form};
use crate::hit;
use crate::lease::lp_lease;
use crate::status::{self, lp_status};

/// # Safety
/// The contract of `lp_acquire_timeout`.
#[inline(always)]
unsafe fn acquire(pool: *mut lp_pool, timeout_ms: u64, out: *mut lp_lease) -> lp_status {
    // SAFETY: passed on from the caller.
    unsafe {
        if !out.is_null()
            && let Some(lease) = hit::acquire(pool, true, Core::acquire_hit)
        {
            out.write(lease);
            return status::OK;
        }
        acquire_slow(pool, out, timeout_ms)
    }
}

/// Slow paths are `extern "C"`: they cannot unwind, so the hit jumps to them and needs no frame.
///
/// # Safety
/// As for [`acquire`].
#[cold]
#[inline(never)]
unsafe extern "C" fn acquire_slow(
    pool: *mut lp_pool,
    out: *mut lp_lease,
    timeout_ms: u64,
) -> lp_status {
    // SAFETY: passed on from the caller; the lease is from this pool.
    guard(|| unsafe {
        let (core, out) = (pool_in_form(pool, true)?, output(out)?);
        let lease = driver::acquire(core, boundary::wait(timeout_ms));
        out.write(lp_lease::new(
            core,
            lease.map_err(|failure| status::of_acquire(core, failure.0))?,
        ));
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
        let core = pool_in_form(pool, true)?;
        Ok((core, lp_lease::open(lease, core)?))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_release(pool: *mut lp_pool, lease: *const lp_lease) -> lp_status {
    // SAFETY: the header's contract.
    unsafe {
        match hit::release(pool, true, lease, Core::release_hit) {
            Returned::Done => status::OK,
            hit => release_slow(pool, lease, hit),
        }
    }
}

/// # Safety
/// The contract of `lp_release`.
#[cold]
#[inline(never)]
unsafe extern "C" fn release_slow(
    pool: *mut lp_pool,
    lease: *const lp_lease,
    hit: Returned,
) -> lp_status {
    // SAFETY: passed on from the caller, and `open` checks that the lease is from this pool.
    guard(|| unsafe {
        if hit == Returned::Unsettled {
            driver::settle(pool_in_form(pool, true)?);
        } else {
            let (core, lease) = open(pool, lease)?;
            driver::release(core, lease).map_err(status::of)?;
        }
        Ok(status::OK)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_discard(pool: *mut lp_pool, lease: *const lp_lease) -> lp_status {
    // SAFETY: as in `release_slow`.
    guard(|| unsafe {
        let (core, lease) = open(pool, lease)?;
        driver::discard(core, lease).map_err(status::of)?;
        Ok(status::OK)
    })
}
