//! The callback form.

use std::ptr::NonNull;

use engine::driver;
use engine::raw::{Core, Lease, Returned};

use crate::boundary::{self, FOREVER, guard, lp_pool, output, pool_in_form};
use crate::lease::lp_lease;
use crate::status::{self, lp_status};

/// # Safety
/// The contract of `lp_acquire_timeout`.
#[inline(always)]
unsafe fn acquire(pool: *mut lp_pool, timeout_ms: u64, out: *mut lp_lease) -> lp_status {
    guard(|| {
        // SAFETY: passed on from the caller; the lease is from this pool.
        unsafe {
            let (core, out) = (pool_in_form(pool, true)?, output(out)?);
            let Some(lease) = core.acquire_hit() else {
                return Ok(acquire_slow(core, timeout_ms, out));
            };
            out.write(lp_lease::new(core, lease));
        }
        Ok(status::OK)
    })
}

/// `extern "C"` tells the compiler that it cannot unwind, so the hit needs no frame.
///
/// # Safety
/// `out` must be writable.
#[cold]
#[inline(never)]
unsafe extern "C" fn acquire_slow(
    core: &Core,
    timeout_ms: u64,
    out: NonNull<lp_lease>,
) -> lp_status {
    guard(|| {
        let lease = driver::acquire_slow(core, boundary::wait(timeout_ms));
        let lease = lease.map_err(|failure| status::of(failure.0))?;
        // SAFETY: passed on from the caller; the lease is from this pool.
        unsafe { out.write(lp_lease::new(core, lease)) };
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
    // SAFETY: the header's contract, and `open` checks that the lease is from this pool.
    guard(|| unsafe {
        let (core, lease) = open(pool, lease)?;
        match core.release_hit(lease) {
            Returned::Done => {}
            hit => driver::release_slow(core, lease, hit).map_err(status::of)?,
        }
        Ok(status::OK)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_discard(pool: *mut lp_pool, lease: *const lp_lease) -> lp_status {
    // SAFETY: as in `lp_release`.
    guard(|| unsafe {
        let (core, lease) = open(pool, lease)?;
        driver::discard(core, lease).map_err(status::of)?;
        Ok(status::OK)
    })
}
