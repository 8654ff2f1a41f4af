//! The hit, for both forms. Nothing here can panic, so it runs outside the guard, and whatever is
//! not a plain hit, misuse included, is left to the caller's slow path.

use engine::raw::{Core, Here, Lease, Returned};

use crate::boundary::{lp_pool, pool_in_form};
use crate::here;
use crate::lease::lp_lease;

/// One of the core's hits: newest first, or oldest first.
pub type Acquire = fn(&Core, Here) -> Option<Lease>;
pub type Release = unsafe fn(&Core, Here, Lease) -> Returned;

/// # Safety
/// `pool` must be null or a live handle.
#[inline(always)]
pub unsafe fn acquire(pool: *const lp_pool, callbacks: bool, how: Acquire) -> Option<lp_lease> {
    // SAFETY: passed on from the caller; the lease is from this pool.
    unsafe {
        let core = pool_in_form(pool, callbacks).ok()?;
        Some(lp_lease::new(core, how(core, here::get()?)?))
    }
}

/// # Safety
/// Each must be null or valid.
#[inline(always)]
pub unsafe fn release(
    pool: *const lp_pool,
    callbacks: bool,
    lease: *const lp_lease,
    how: Release,
) -> Returned {
    // SAFETY: passed on from the caller, and `open` checks that the lease is from this pool.
    let hit = || unsafe {
        let core = pool_in_form(pool, callbacks).ok()?;
        Some(how(core, here::get()?, lp_lease::open(lease, core).ok()?))
    };
    hit().unwrap_or(Returned::No)
}
