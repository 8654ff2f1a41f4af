//! The guard of a leased resource.

use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use crate::raw::{self, Core, Here, Returned};
use crate::{Portable, driver};

/// Exclusive use of a pooled `T`, which goes back to the pool when this is dropped.
///
/// A lease that is forgotten keeps its permit. In a pinned pool the permit comes back when the
/// thread exits; the resource is never dropped.
pub struct Lease<'pool, T, M = Portable> {
    core: &'pool Core,
    raw: raw::Lease,
    resource: NonNull<T>,
    /// Invariant in `T`, as a `&mut T` is.
    mode: PhantomData<(*mut T, M)>,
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
            core,
            raw,
            // SAFETY: the pool is borrowed, and a box is never null.
            resource: unsafe { NonNull::new_unchecked(raw.resource().cast()) },
            mode: PhantomData,
        }
    }

    /// Drops the resource in place of returning it, which frees its permit.
    pub fn discard(lease: Self) {
        let lease = ManuallyDrop::new(lease);
        // SAFETY: the lease is from this pool, and is consumed.
        let _ = unsafe { driver::discard(lease.core, lease.raw) };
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
        // SAFETY: the lease is from this pool, and ends here. It is refused only if its permit
        // has been refunded already, and then nothing is left to do.
        unsafe {
            match self.core.release_hit(Here::get(), self.raw) {
                Returned::Done => {}
                Returned::Unsettled => driver::settle(self.core),
                Returned::No => _ = driver::release(self.core, self.raw),
            }
        }
    }
}

impl<T: fmt::Debug, M> fmt::Debug for Lease<'_, T, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Lease").field(&**self).finish()
    }
}
