//! The callbacks of a pool that the driver runs.

use std::os::fd::{OwnedFd, RawFd};

use crate::raw::{Leak, Resource, Test};
use crate::{BoxError, BreakerState, Facts, Outcome, Unmoved};

/// A pool's callbacks. A panic in one goes no further, and counts as its failure.
pub trait Hooks: Send + Sync {
    /// Makes a resource.
    fn create(&self) -> Result<Resource, BoxError>;

    /// Destroys a resource.
    ///
    /// # Safety
    /// `resource` came from [`create`](Self::create), and nobody uses it now or later. In a pinned
    /// pool, this thread made it.
    unsafe fn destroy(&self, resource: Resource);

    /// Whether a thread that exits destroys the pinned resources that it still has on lease.
    /// Their permits are refunded either way.
    fn destroys_forgotten_leases(&self) -> bool;

    /// Says whether a resource is fit.
    ///
    /// # Safety
    /// As for [`destroy`](Self::destroy), but only until it returns.
    unsafe fn test(&self, test: Test, resource: Resource) -> bool;

    /// A new resource's descriptor.
    ///
    /// # Safety
    /// As for [`test`](Self::test).
    unsafe fn descriptor(&self, resource: Resource) -> Option<RawFd>;

    /// The facts of a connection that may move, in a [moving](crate::Config::moving) pool.
    ///
    /// # Safety
    /// As for [`test`](Self::test).
    unsafe fn pack(&self, resource: Resource) -> Result<Facts, Unmoved>;

    /// Makes a resource around a connection that has arrived.
    fn adopt(&self, socket: OwnedFd, facts: &Facts) -> Result<Resource, Unmoved>;

    /// Reports a lease that is held too long.
    fn leak(&self, leak: Leak);

    /// See [`Strategy::report`](crate::Strategy::report).
    fn report(&self, outcome: Outcome, state: BreakerState) -> BreakerState;

    /// See [`Strategy::should_recover`](crate::Strategy::should_recover).
    fn should_recover(&self) -> bool;
}
