//! The safe, typed pool.

use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

use super::callbacks::Callbacks;
use super::error::Error;
use super::lease::Lease;
use super::mode::{Blocking, Portable};
use crate::driver::{self, Failure, FastAcquire};
use crate::metrics::{Snapshot, Stats};
use crate::raw::{self, Core, Form, Origin, Site, Test, ThreadHandle, Wait};
use crate::types::{BreakerState, ConfigError};

/// A bounded pool of `T`. Share it between threads by reference, or in an `Arc`.
///
/// Dropping it closes it. Idle resources that are pinned to other threads are dropped at those
/// threads' next acquire or release in any pool, or at their exit.
pub struct Pool<T, M = Portable> {
    pub(crate) core: Arc<Core>,
    pub(crate) callbacks: Arc<Callbacks<T>>,
    mode: PhantomData<fn() -> M>,
}

impl<T, M: Blocking> Pool<T, M> {
    /// Leases a resource, waiting without limit.
    #[track_caller]
    #[inline(always)]
    pub fn acquire(&self) -> Result<Lease<'_, T, M>, Error> {
        self.lease(Wait::Forever)
    }

    /// Leases a resource if that takes no waiting. It may run the factory.
    #[track_caller]
    #[inline(always)]
    pub fn try_acquire(&self) -> Result<Lease<'_, T, M>, Error> {
        self.lease(Wait::No)
    }

    /// Leases a resource, waiting at most `timeout`. The limit does not bound the factory.
    #[track_caller]
    #[inline(always)]
    pub fn acquire_timeout(&self, timeout: Duration) -> Result<Lease<'_, T, M>, Error> {
        self.lease(Wait::For(timeout))
    }

    #[track_caller]
    #[inline(always)]
    fn lease(&self, wait: Wait) -> Result<Lease<'_, T, M>, Error> {
        let (core, site, mut error) = (&*self.core, Location::caller(), MaybeUninit::uninit());
        let (claimed, valid) = match self.acquire_fast() {
            // SAFETY: the lease is new, and this pool's hooks make a `Box<T>`.
            FastAcquire::Leased(lease) => return Ok(unsafe { Lease::new(core, lease) }),
            FastAcquire::Claimed(lease, valid) => (Some(lease), valid),
            FastAcquire::Declined => (None, false),
        };
        // SAFETY: this pool has just given the lease.
        let slow = unsafe { slow_path(core, claimed, valid, wait, site, &mut error) };
        // SAFETY: `slow_path` wrote the error, if it gave no lease.
        let lease = slow.ok_or_else(|| unsafe { error.assume_init() })?;
        // SAFETY: the lease is new, and this pool's hooks make a `Box<T>`.
        Ok(unsafe { Lease::new(core, lease) })
    }
}

/// Neither the error nor a [`FastAcquire`] is passed whole, so that the fast path's lease can stay
/// in registers.
///
/// # Safety
/// As for [`driver::acquire`].
#[cold]
#[inline(never)]
unsafe fn slow_path(
    core: &Core,
    claimed: Option<raw::Lease>,
    valid: bool,
    wait: Wait,
    site: &'static Location<'_>,
    error: &mut MaybeUninit<Error>,
) -> Option<raw::Lease> {
    let fast = claimed.map_or(FastAcquire::Declined, |it| FastAcquire::Claimed(it, valid));
    // SAFETY: passed on from the caller.
    let result = conclude(core, unsafe { driver::acquire(core, wait, fast) }, site);
    result.map_err(|cause| _ = error.write(cause)).ok()
}

impl<T, M> Pool<T, M> {
    pub(crate) fn new(core: Arc<Core>, callbacks: Arc<Callbacks<T>>) -> Self {
        Self { core, callbacks, mode: PhantomData }
    }

    /// The fast path of a pool whose `validate` does not await.
    #[inline(always)]
    pub(super) fn acquire_fast(&self) -> FastAcquire {
        let (core, thread) = (&*self.core, ThreadHandle::current());
        if let Some(lane) = core.plain_lane(thread, Form::Callbacks)
            && let Some(lease) = lane.acquire()
        {
            return FastAcquire::Leased(lease);
        }
        // SAFETY: the test is this pool's, whose resources are `Box<T>`, and it gets a leased one.
        unsafe {
            let validate = |resource| self.callbacks.test(Test::Validate, resource);
            driver::acquire_checked(core, thread, validate)
        }
    }

    /// Retires every resource that exists now, as after a failover: idle ones as
    /// [`evict`](Self::evict) does, and the others on return.
    pub fn invalidate(&self) {
        self.core.invalidate();
        driver::run_chores();
    }

    /// Changes `max_size`. A surplus is retired: idle
    /// resources now, and leased ones on return.
    pub fn resize(&self, max_size: u32) -> Result<(), ConfigError> {
        self.core.resize(max_size)?;
        driver::run_chores();
        Ok(())
    }

    /// The circuit breaker's state.
    pub fn breaker_state(&self) -> BreakerState {
        self.core.breaker_state()
    }

    /// Moves the breaker to any state. A [`Threshold`](crate::Threshold) leaves one that was opened
    /// this way open. Waiters find out when they are next woken.
    pub fn set_breaker(&self, state: BreakerState) {
        self.core.set_breaker(state);
    }

    /// Closes the pool, and blocks until every resource has been dropped. False if some are left
    /// after `timeout`.
    #[must_use]
    pub fn drain(&self, timeout: Duration) -> bool {
        driver::drain(&self.core, timeout)
    }

    /// Drops the idle resources that this thread may drop, and says how many. Those pinned to
    /// other threads, and other members', are marked for their owners.
    pub fn evict(&self) -> usize {
        let count = self.core.evict();
        driver::run_chores();
        count as usize
    }

    /// Fails the waiters and later acquires. Idle resources are dropped now, or by their threads
    /// if they are pinned, and leased ones on return.
    pub fn close(&self) {
        self.core.close();
        driver::run_chores();
    }

    /// Whether [`close`](Self::close) has been called.
    pub fn is_closed(&self) -> bool {
        self.core.is_closed()
    }

    /// A snapshot of the gauges and counters. It takes no lock and runs no callback.
    pub fn stats(&self) -> Stats {
        self.core.stats()
    }

    /// The statistics, with the wait times and who holds what. It takes no lock.
    pub fn snapshot(&self) -> Snapshot {
        self.core.snapshot()
    }

    /// A number from 1 that no other pool of this process has now, unless it shares the budget.
    pub fn id(&self) -> u64 {
        self.core.id()
    }
}

/// The end of an acquire on `core` off the fast path.
#[inline]
pub(super) fn conclude(
    core: &Core,
    result: Result<raw::Lease, Failure>,
    site: &'static Location<'_>,
) -> Result<raw::Lease, Error> {
    let lease = result.map_err(|failure| Error::new(core, failure))?;
    if core.tracks_holders() {
        // SAFETY: the lease is from this pool.
        unsafe { note_site(core, lease, site) };
    }
    Ok(lease)
}

/// # Safety
/// `lease` must be from `core`, which must be a `Pool<T>`'s.
#[inline(never)]
unsafe fn note_site(core: &Core, lease: raw::Lease, site: &'static Location<'_>) {
    let (file, line) = (site.file().as_bytes(), site.line());
    // SAFETY: passed on from the caller. Such a pool's hooks expect a `Location`.
    unsafe {
        let _ = core.set_site(lease, Site { file: std::ptr::from_ref(site) as usize, line });
        core.set_origin(lease, Origin { file, line, script: &[] });
    }
}

impl<T, M> Drop for Pool<T, M> {
    fn drop(&mut self) {
        self.core.dispose();
        driver::run_chores();
    }
}

impl<T, M> fmt::Debug for Pool<T, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.core.fmt(f)
    }
}
