//! The safe, typed pool.

use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::time::Duration;

use crate::builder::Recipe;
use crate::driver::Failure;
use crate::raw::{self, Core, Here, Wait};
use crate::{BoxError, Builder, Error, Lease, Stats, driver};

/// A pool whose resources move freely between threads.
#[derive(Debug)]
pub enum Portable {}

/// A pool whose resources are used and dropped only by the thread that made them. They need not
/// be `Send`, and their leases never are:
///
/// ```compile_fail,E0277
/// # use lanepool::Pool;
/// let pool = Pool::builder(|| Ok::<_, std::io::Error>(1u8)).pinned().unwrap();
/// let lease = pool.acquire().unwrap();
/// std::thread::scope(|scope| {
///     scope.spawn(move || drop(lease));
/// });
/// ```
#[derive(Debug)]
pub struct Pinned(PhantomData<*mut ()>);

/// A bounded pool of `T`. Share it between threads by reference, or in an `Arc`.
///
/// Dropping it closes it. Idle resources that are pinned to other threads are dropped at those
/// threads' next call into any pool, or at their exit.
pub struct Pool<T, M = Portable> {
    pub(crate) core: Arc<Core>,
    _recipe: Arc<Recipe<T>>,
    mode: PhantomData<fn() -> M>,
}

impl<T: 'static> Pool<T> {
    /// Starts a pool whose resources `create` makes, on the thread that needs one.
    pub fn builder<E: Into<BoxError>>(
        create: impl Fn() -> Result<T, E> + Send + Sync + 'static,
    ) -> Builder<T> {
        Builder::new(Box::new(move || create().map_err(Into::into)))
    }
}

impl<T, M> Pool<T, M> {
    pub(crate) fn new(core: Arc<Core>, recipe: Arc<Recipe<T>>) -> Self {
        Self { core, _recipe: recipe, mode: PhantomData }
    }

    /// Leases a resource, waiting without limit.
    #[inline(always)]
    pub fn acquire(&self) -> Result<Lease<'_, T, M>, Error> {
        self.lease(Wait::Forever)
    }

    /// Leases a resource if that takes no waiting. It may run the factory.
    #[inline(always)]
    pub fn try_acquire(&self) -> Result<Lease<'_, T, M>, Error> {
        self.lease(Wait::No)
    }

    /// Leases a resource, waiting at most `timeout`. The limit does not bound the factory.
    #[inline(always)]
    pub fn acquire_timeout(&self, timeout: Duration) -> Result<Lease<'_, T, M>, Error> {
        self.lease(Wait::For(timeout))
    }

    #[inline(always)]
    fn lease(&self, wait: Wait) -> Result<Lease<'_, T, M>, Error> {
        // The error travels apart, so that a hit's lease can stay in registers.
        #[cold]
        #[inline(never)]
        fn miss(core: &Core, wait: Wait, error: &mut MaybeUninit<Error>) -> Option<raw::Lease> {
            let fail = |failure: Failure| _ = error.write(failure.into_error(core));
            driver::acquire(core, wait).map_err(fail).ok()
        }
        let (core, mut error) = (&*self.core, MaybeUninit::uninit());
        match core.acquire_hit(Here::get()).or_else(|| miss(core, wait, &mut error)) {
            // SAFETY: the lease is new, and this pool's hooks make a `Box<T>`.
            Some(lease) => Ok(unsafe { Lease::new(core, lease) }),
            // SAFETY: `miss` wrote it, since it gave no lease.
            None => Err(unsafe { error.assume_init() }),
        }
    }

    /// Drops the idle resources that this thread may drop, and says how many. Those pinned to
    /// other threads are marked for their owners.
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

    /// A number from 1 that no other pool of this process has had.
    pub fn id(&self) -> u64 {
        self.core.id()
    }
}

impl<T, M> Drop for Pool<T, M> {
    fn drop(&mut self) {
        self.core.dismiss();
        driver::run_chores();
    }
}

impl<T, M> fmt::Debug for Pool<T, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.core.fmt(f)
    }
}
