//! The fast path of a pool that is not plain: running its tests between the core's parts, and going
//! on from where that path stops.

use super::steps::{Failure, Running, end_lease, finish_release, leased, passes, release};
use crate::raw::{Core, FastRelease, Lease, Op, Step, ThreadHandle};
use crate::sys::likely;
use crate::types::{AcquireError, Resource, Wait};

/// How far an acquire got on the fast path of a pool that is not plain.
#[derive(Clone, Copy, Debug)]
pub enum FastAcquire {
    /// The acquire is complete.
    Leased(Lease),
    /// The acquire goes on with [`Core::acquire_claimed`], for a resource that is valid or not.
    Claimed(Lease, bool),
    /// Nothing happened.
    Declined,
}

/// The fast path of an acquire in any pool. `validate` runs only if the pool has that test.
///
/// # Safety
/// `validate` must be the pool's test.
#[inline(always)]
pub unsafe fn acquire_checked(
    core: &Core,
    thread: ThreadHandle,
    validate: impl FnOnce(Resource) -> bool,
) -> FastAcquire {
    let Some(lease) = core.claim_fast(thread) else { return FastAcquire::Declined };
    // SAFETY: the lease is from this pool.
    unsafe {
        let valid = !core.validates() || passes(|| validate(lease.resource()));
        match likely(valid) && core.confirm_fast(lease) {
            true => FastAcquire::Leased(lease),
            false => FastAcquire::Claimed(lease, valid),
        }
    }
}

impl FastAcquire {
    /// Goes on in `op` off the fast path.
    ///
    /// # Safety
    /// This must be what an acquire on `core` has just given.
    #[inline]
    pub unsafe fn begin(self, core: &Core, op: &mut Op, wait: Wait, is_polled: bool) -> Step {
        match self {
            Self::Leased(lease) => Step::Leased(lease),
            // SAFETY: passed on from the caller.
            Self::Claimed(it, ok) => unsafe { core.acquire_claimed(op, wait, is_polled, (it, ok)) },
            Self::Declined if is_polled => core.acquire_polled(op, wait),
            Self::Declined => core.acquire(op, wait),
        }
    }
}

/// Leases a resource, from where the `fast` path has stopped.
///
/// # Safety
/// As for [`FastAcquire::begin`].
///
/// # Panics
/// If the pool has no hooks.
pub unsafe fn acquire(core: &Core, wait: Wait, fast: FastAcquire) -> Result<Lease, Failure> {
    let mut running = Running::new(core, Op::default());
    // SAFETY: passed on from the caller.
    let step = unsafe { fast.begin(core, &mut running.op, wait, false) };
    leased(running.finish(step))
}

/// Returns a lease of any pool, on the fast path if it can. `reset` runs only if the pool has that
/// test. A lease that `may_be_copied` is first made the only current one.
///
/// # Safety
/// As for [`release`], and `reset` must be the pool's test.
#[inline(always)]
pub unsafe fn release_checked(
    core: &Core,
    thread: ThreadHandle,
    lease: Lease,
    may_be_copied: bool,
    reset: impl FnOnce(Resource) -> bool,
) -> Result<(), AcquireError> {
    #[cold]
    #[inline(never)]
    unsafe fn release_tested(core: &Core, lease: Lease, fit: bool) -> Result<(), AcquireError> {
        // SAFETY: passed on from the caller.
        end_lease(core, |op| unsafe { core.release_tested(op, lease, fit) })
    }
    // SAFETY: passed on from the caller.
    unsafe {
        let own = match core.may_release_fast(lease) {
            true if may_be_copied && core.resets() => core.renew_fast(thread, lease),
            may => may.then_some(lease),
        };
        let Some(lease) = own else { return release(core, lease) };
        let fit = !core.resets() || passes(|| reset(lease.resource()));
        match if likely(fit) { core.release_fast(thread, lease) } else { FastRelease::Declined } {
            FastRelease::Done => {}
            FastRelease::Unfinished => finish_release(core),
            FastRelease::Declined => release_tested(core, lease, fit)?,
        }
    }
    Ok(())
}
