//! The guard of a leased resource.

use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::thread;

use super::mode::Portable;
use crate::driver;
use crate::raw::{self, Core, FastRelease, ThreadHandle};

/// Exclusive use of a pooled `T`, which goes back to the pool when this is dropped.
///
/// A lease that is dropped while its thread is panicking is [discarded](Self::discard), since its
/// resource may be half-way through anything.
///
/// A lease that is forgotten keeps its permit. In a pinned pool the permit comes back when the
/// thread exits; the resource is never dropped.
pub struct Lease<'pool, T, M = Portable> {
    /// This is no reference, since an `OwnedLease` may free the pool in the call that drops the
    /// lease.
    core: NonNull<Core>,
    raw: raw::Lease,
    resource: NonNull<T>,
    /// Invariant in `T`, as a `&mut T` is.
    mode: PhantomData<(&'pool Core, *mut T, M)>,
}

// SAFETY: the lease is the only way to its `T`, and a pool takes it back on any thread unless it
// is `Pinned`, the one mode that is not `Send`.
unsafe impl<T: Send, M: Send> Send for Lease<'_, T, M> {}
// SAFETY: a shared lease gives only `&T`.
unsafe impl<T: Sync, M> Sync for Lease<'_, T, M> {}

impl<'pool, T, M> Lease<'pool, T, M> {
    /// # Safety
    /// `raw` must be a new lease from `core`, on a `Box<T>`.
    #[inline]
    pub(crate) unsafe fn new(core: &'pool Core, raw: raw::Lease) -> Self {
        Self {
            core: core.into(),
            raw,
            // SAFETY: the pool is borrowed, and a box is never null.
            resource: unsafe { NonNull::new_unchecked(raw.resource().cast()) },
            mode: PhantomData,
        }
    }

    /// Drops the resource in place of returning it, which frees its permit.
    pub fn discard(lease: Self) {
        let lease = ManuallyDrop::new(lease);
        // SAFETY: the lease is from this pool, which it borrows, and is consumed.
        let _ = unsafe { driver::discard(lease.core.as_ref(), lease.raw) };
    }
}

impl<T, M> Deref for Lease<'_, T, M> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the pool neither lends nor destroys a leased resource.
        unsafe { self.resource.as_ref() }
    }
}

impl<T, M> DerefMut for Lease<'_, T, M> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as in `deref`, and the lease is borrowed exclusively.
        unsafe { self.resource.as_mut() }
    }
}

impl<T, M> Drop for Lease<'_, T, M> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the lease is from this pool, which it borrows, and ends here. It is refused only
        // if its permit has been refunded already, and then nothing is left to do.
        unsafe {
            let core = self.core.as_ref();
            // This also discards a lease that began during the unwinding. That is safe, and telling
            // the two apart would add a test to every acquire.
            if thread::panicking() {
                let _ = driver::discard(core, self.raw);
                return;
            }
            match core.release_fast(ThreadHandle::current(), self.raw) {
                FastRelease::Done => {}
                FastRelease::Unfinished => driver::finish_release(core),
                FastRelease::Declined => _ = driver::release(core, self.raw),
            }
        }
    }
}

impl<T: fmt::Debug, M> fmt::Debug for Lease<'_, T, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Lease").field(&**self).finish()
    }
}
