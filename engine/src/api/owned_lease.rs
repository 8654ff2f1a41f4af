//! A lease that borrows nothing.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::panic::Location;
use std::sync::Arc;

use super::error::Error;
use super::lease::Lease;
use super::mode::{Blocking, Portable};
use super::pool::Pool;
use crate::types::Wait;

/// A [`Lease`] that keeps its pool alive, and so can enter a thread or a task that must be
/// `'static`.
pub struct OwnedLease<T: 'static, M: 'static = Portable> {
    /// It borrows from `_pool`, and so is declared, and dropped, first.
    lease: Lease<'static, T, M>,
    _pool: Arc<Pool<T, M>>,
}

impl<T, M> OwnedLease<T, M> {
    /// `lease` must be from `pool`.
    fn new(pool: &Arc<Pool<T, M>>, lease: Lease<'_, T, M>) -> Self {
        // SAFETY: the lease borrows only the pool's core, which `_pool` keeps alive and in place.
        let lease = unsafe { std::mem::transmute::<Lease<'_, T, M>, Lease<'static, T, M>>(lease) };
        Self { lease, _pool: pool.clone() }
    }

    /// As [`Lease::discard`].
    pub fn discard(Self { lease, _pool }: Self) {
        Lease::discard(lease);
    }
}

impl<T, M: Blocking> Pool<T, M> {
    /// As [`acquire`](Self::acquire), with a lease that borrows nothing.
    #[track_caller]
    pub fn acquire_owned(self: &Arc<Self>) -> Result<OwnedLease<T, M>, Error> {
        Ok(OwnedLease::new(self, self.acquire()?))
    }

    /// As [`try_acquire`](Self::try_acquire), with a lease that borrows nothing.
    #[track_caller]
    pub fn try_acquire_owned(self: &Arc<Self>) -> Result<OwnedLease<T, M>, Error> {
        Ok(OwnedLease::new(self, self.try_acquire()?))
    }
}

impl<T: 'static, M: 'static> Pool<T, M> {
    /// As [`acquire_async`](Self::acquire_async), with a future and a lease that borrow nothing.
    #[track_caller]
    pub fn acquire_owned_async(
        self: &Arc<Self>,
    ) -> impl Future<Output = Result<OwnedLease<T, M>, Error>> + use<T, M> {
        let (pool, site) = (self.clone(), Location::caller());
        async move { Ok(OwnedLease::new(&pool, pool.lease_async(Wait::Forever, site).await?)) }
    }
}

impl<T, M> Deref for OwnedLease<T, M> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.lease
    }
}

impl<T, M> DerefMut for OwnedLease<T, M> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.lease
    }
}

impl<T: fmt::Debug, M> fmt::Debug for OwnedLease<T, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lease.fmt(f)
    }
}
