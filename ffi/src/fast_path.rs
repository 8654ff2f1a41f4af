//! The fast path of a plain pool, for both forms. Nothing here can panic, so it runs outside the
//! guard. Anything else, misuse included, is left to the caller's next path.

use engine::raw::{FastRelease, Form};

use crate::boundary::lp_pool;
use crate::lease::lp_lease;
use crate::thread_handle;

/// # Safety
/// `pool` must be null or a live handle.
#[inline(always)]
pub unsafe fn acquire(pool: *const lp_pool, form: Form) -> Option<lp_lease> {
    // SAFETY: passed on from the caller; the lease is from this pool.
    unsafe {
        let core = pool.as_ref()?;
        Some(lp_lease::new(core, core.plain_lane(thread_handle::get()?, form)?.acquire()?))
    }
}

/// # Safety
/// Each must be null or valid.
#[inline(always)]
pub unsafe fn release(pool: *const lp_pool, form: Form, lease: *const lp_lease) -> FastRelease {
    // SAFETY: passed on from the caller, and `open` checks that the lease is from this pool.
    unsafe {
        if let Some(core) = pool.as_ref()
            && let Some(thread) = thread_handle::get()
            && let Some(lane) = core.plain_lane(thread, form)
            && let Ok(lease) = lp_lease::open(lease, core)
        {
            return lane.release(lease);
        }
    }
    FastRelease::Declined
}
