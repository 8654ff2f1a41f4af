//! The fast path, for both forms. Nothing here can panic, so it runs outside the guard. Anything
//! else, misuse included, is left to the caller's slow path.

use engine::raw::{Core, FastRelease, Form, Lease, ThreadHandle};

use crate::boundary::{lp_pool, pool_in_form};
use crate::lease::lp_lease;
use crate::thread_handle;

/// One of the core's fast paths: newest first, or oldest first.
pub type Acquire = fn(&Core, ThreadHandle) -> Option<Lease>;
pub type Release = unsafe fn(&Core, ThreadHandle, Lease) -> FastRelease;

/// # Safety
/// `pool` must be null or a live handle.
#[inline(always)]
pub unsafe fn acquire(pool: *const lp_pool, form: Form, how: Acquire) -> Option<lp_lease> {
    // SAFETY: passed on from the caller; the lease is from this pool.
    unsafe {
        let core = pool_in_form(pool, form).ok()?;
        Some(lp_lease::new(core, how(core, thread_handle::get()?)?))
    }
}

/// # Safety
/// Each must be null or valid.
#[inline(always)]
pub unsafe fn release(
    pool: *const lp_pool,
    form: Form,
    lease: *const lp_lease,
    how: Release,
) -> FastRelease {
    // SAFETY: passed on from the caller, and `open` checks that the lease is from this pool.
    let attempt = || unsafe {
        let core = pool_in_form(pool, form).ok()?;
        Some(how(core, thread_handle::get()?, lp_lease::open(lease, core).ok()?))
    };
    attempt().unwrap_or(FastRelease::Declined)
}
