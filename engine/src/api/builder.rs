//! Setting up a typed pool.

use std::fmt;
use std::marker::PhantomData;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::callbacks::{BoxFuture, Boxing, Callbacks, Check, Create, LeakReport};
use super::mode::{Async, Pinned, Portable};
use super::pool::Pool;
use crate::types::{
    BoxError, BuildError, Config, Facts, HangUp, Key, ManualClock, Scope, Strategy, StrategyKind,
    Test, Threshold, Unmoved,
};
use crate::{driver, runtime};

/// A pool's settings. It ends in [`portable`](Self::portable) or [`pinned`](Self::pinned), or with
/// an async factory in [`build`](Builder::build).
///
/// A test that returns false or panics has its resource dropped. A leak threshold and a strategy
/// of your own each take every call off the fast path, onto one that is slower but still lock-free.
#[must_use]
pub struct Builder<T, F = ()> {
    config: Config,
    callbacks: Callbacks<T>,
    factory: PhantomData<F>,
}

impl<T: 'static> Pool<T> {
    /// Starts a pool whose resources `create` makes, on the thread that needs one.
    pub fn builder<E: Into<BoxError>>(
        create: impl Fn() -> Result<T, E> + Send + Sync + 'static,
    ) -> Builder<T> {
        Builder::new(Create::Sync(Box::new(move || create().map_err(Into::into))))
    }

    /// Starts a pool whose resources `create` makes, in the task that needs one.
    pub fn builder_async<E, F>(create: impl Fn() -> F + Send + Sync + 'static) -> Builder<T, Async>
    where
        E: Into<BoxError>,
        F: Future<Output = Result<T, E>> + Send + 'static,
    {
        Builder::new(Create::Async(Box::new(move || {
            let future = create();
            Box::pin(async { future.await.map_err(Into::into) })
        })))
    }
}

impl<T: 'static, F> Builder<T, F> {
    fn new(create: Create<T>) -> Self {
        Self { config: Config::default(), callbacks: Callbacks::new(create), factory: PhantomData }
    }

    /// The budget: at most this many resources exist, counting those being made or dropped.
    /// Default 32.
    pub fn max_size(mut self, max_size: u32) -> Self {
        self.config.max_size = max_size;
        self
    }

    /// Makes this many resources beforehand, spares them the idle timeout, and replaces them when
    /// they go. After a failure, replacing pauses for a second. In a pinned pool they are the
    /// building thread's, and out of the others' reach while it sleeps.
    pub fn min_size(mut self, min_size: u32) -> Self {
        self.config.min_size = min_size;
        self
    }

    /// Fails an acquire at once if this many are waiting already.
    pub fn max_waiters(mut self, max_waiters: u32) -> Self {
        self.config.max_waiters = Some(max_waiters);
        self
    }

    /// As [`max_waiters`](Self::max_waiters), but it counts the waiters of every pool of the
    /// [name](Self::shared). Those for whom a permit is free or idle do not count.
    pub fn max_shared_waiters(mut self, max_waiters: u32) -> Self {
        self.config.caps_all_waiters = true;
        self.max_waiters(max_waiters)
    }

    /// Retires a resource that has been idle this long. Default 300 s.
    pub fn idle_timeout(mut self, timeout: Option<Duration>) -> Self {
        self.config.idle_timeout = timeout;
        self
    }

    /// Never lends a resource that is older than this, less a random 0 to 10 % that keeps them from
    /// all going at once. A lease is never cut short.
    pub fn max_lifetime(mut self, lifetime: Duration) -> Self {
        self.config.max_lifetime = Some(lifetime);
        self
    }

    /// How long the oldest waiter may be passed over in favour of running callers. Zero is strict
    /// arrival order, which a pinned pool always keeps. Default 1 ms.
    pub fn patience(mut self, patience: Duration) -> Self {
        self.config.patience = patience;
        self
    }

    /// Lends the longest-idle resource first, which spreads use evenly. For pinned pools.
    pub fn oldest_first(mut self) -> Self {
        self.config.oldest_first = true;
        self
    }

    fn check(mut self, test: Test, check: Check<T>) -> Self {
        self.config.validate |= test == Test::Validate;
        self.config.reset |= test == Test::Reset;
        self.callbacks.checks[test as usize] = Some(check);
        self
    }

    /// Tests a resource before it is lent again. If it fails, the caller gets another.
    pub fn validate(self, test: impl Fn(&mut T) -> bool + Send + Sync + 'static) -> Self {
        self.check(Test::Validate, Check::Sync(Box::new(test)))
    }

    /// Tests and tidies a resource as it returns. A failure counts against the breaker.
    pub fn reset(self, test: impl Fn(&mut T) -> bool + Send + Sync + 'static) -> Self {
        self.check(Test::Reset, Check::Sync(Box::new(test)))
    }

    /// Tests the idle resources once in each `interval`: on a background thread, or in a pinned
    /// pool at their own thread's next call.
    pub fn health_check(
        mut self,
        interval: Duration,
        test: impl Fn(&mut T) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.config.health_interval = Some(interval);
        self.check(Test::Health, Check::Sync(Box::new(test)))
    }

    /// Notes when and where each lease is taken, for [`Error::Timeout`](crate::Error::Timeout),
    /// snapshots and the `lanepool` command. This keeps every call off the fast path. A pool with a
    /// leak threshold, or whose connections move, does so anyway.
    pub fn track_holders(mut self) -> Self {
        self.config.track_holders = true;
        self
    }

    /// Promises that each lease is returned by the thread that took it, as a pinned lease is. A
    /// portable pool then ends a cycle of blocking waits with [`Error::Cycle`](crate::Error::Cycle).
    pub fn leases_stay(mut self) -> Self {
        self.config.leases_stay = true;
        self
    }

    /// Reports each lease that is held longer than `threshold`, once, on any thread.
    pub fn on_leak(
        mut self,
        threshold: Duration,
        report: impl Fn(LeakReport) + Send + Sync + 'static,
    ) -> Self {
        self.config.leak_threshold = Some(threshold);
        self.callbacks.on_leak = Some(Box::new(report));
        self
    }

    /// Tells a resource's descriptor. A fork child finds a dead socket in its place.
    ///
    /// In a pinned pool a stream socket also makes the resource revocable: when its permit is
    /// needed, or it times out, while its thread sleeps, the pool shuts the socket down. The
    /// thread drops the resource later, with `/dev/null` in the descriptor's place.
    ///
    /// # Safety
    /// The descriptor must be the resource's own, and nothing outside the resource may rely on it.
    /// The pool may shut its socket down, and put another file under its number. Safe code
    /// therefore cannot name one:
    ///
    /// ```compile_fail,E0133
    /// let builder = lanepool::Pool::builder(|| Ok::<_, std::io::Error>(()));
    /// builder.descriptor(|_| std::os::fd::AsRawFd::as_raw_fd(&std::io::stdout()));
    /// ```
    pub unsafe fn descriptor(
        mut self,
        descriptor: impl Fn(&T) -> RawFd + Send + Sync + 'static,
    ) -> Self {
        self.callbacks.descriptor = Some(Box::new(descriptor));
        self
    }

    /// How connections are ended. By default with no goodbye, and no wait for the peer.
    pub fn hang_up(mut self, hang_up: HangUp) -> Self {
        self.config.hang_up = hang_up;
        self
    }

    /// Shares one budget, queue, breaker, id and set of statistics with the other pools of this
    /// name and scope, but no resource. The limit is the smallest `max_size` among those that
    /// are open, and at most [`MAX_SHARED`](crate::MAX_SHARED). A name is any bytes.
    pub fn shared(mut self, name: impl AsRef<[u8]>, scope: Scope) -> Self {
        self.config.name = Some(name.as_ref().into());
        self.config.scope = scope;
        self
    }

    /// Has idle connections move to the other members of a host-scope pool, with their permits.
    ///
    /// `pack` runs as a resource goes idle, and gives the facts of a connection that may move.
    /// While it is idle, and if it is dropped so, the resource has `/dev/null` in its socket's
    /// place. `adopt` checks the facts of a connection that has arrived, and makes a resource
    /// around it. If either declines, the connection is closed when its permit is needed, and the
    /// waiter connects.
    ///
    /// # Safety
    /// As for [`descriptor`](Self::descriptor), with the resource's `as_raw_fd`.
    ///
    /// ```compile_fail,E0133
    /// let builder = lanepool::Pool::builder(|| Ok::<_, std::io::Error>(1));
    /// builder.moving(|_| Ok(lanepool::Facts::NONE), |_, _| Ok(1));
    /// ```
    pub unsafe fn moving(
        mut self,
        pack: impl Fn(&mut T) -> Result<Facts, Unmoved> + Send + Sync + 'static,
        adopt: impl Fn(OwnedFd, &[u8]) -> Result<T, Unmoved> + Send + Sync + 'static,
    ) -> Self
    where
        T: AsRawFd,
    {
        self.config.moving = true;
        self.callbacks.pack = Some(Box::new(pack));
        self.callbacks.adopt = Some(Box::new(adopt));
        // SAFETY: passed on from the caller.
        unsafe { self.descriptor(T::as_raw_fd) }
    }

    /// Tells the other members which connections this pool can use, where one name has several
    /// logins. Give equal keys to the pools whose `adopt` takes each other's connections. A waiter
    /// is then sent an idle connection of its own key if there is one, and otherwise the least
    /// recently used is closed for it.
    ///
    /// A key may hold a password: only a salted hash of it is shared. Without
    /// [`moving`](Self::moving) it has no effect.
    pub fn connection_key(mut self, key: impl AsRef<[u8]>) -> Self {
        self.config.key = Some(Key::new(key.as_ref()));
        self
    }

    /// Where host scope keeps its files: an absolute path, whose last part is made if need be.
    /// Default: `$LANEPOOL_DIR`, or else `/dev/shm/lanepool-<uid>`.
    pub fn folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.config.folder = Some(folder.into());
        self
    }

    /// Has the built-in strategy move the circuit breaker.
    pub fn breaker(mut self, threshold: Threshold) -> Self {
        self.config.strategy = StrategyKind::Threshold(threshold);
        self
    }

    /// Has your own strategy move the circuit breaker.
    pub fn strategy(mut self, strategy: impl Strategy + 'static) -> Self {
        self.config.strategy = StrategyKind::Own;
        self.callbacks.strategy = Some(Box::new(strategy));
        self
    }

    /// Runs the pool on a clock that a test controls.
    pub fn clock(mut self, clock: &ManualClock) -> Self {
        self.config.clock = Some(clock.clone());
        self
    }

    fn finish<M>(mut self, portable: bool) -> Result<Pool<T, M>, BuildError> {
        self.config.portable = portable;
        let callbacks = Arc::new(self.callbacks);
        let hooks = Box::new(Boxing(Arc::downgrade(&callbacks)));
        let address = Arc::as_ptr(&callbacks).expose_provenance();
        let pool = Pool::new(runtime::new_pool(&self.config, Some(hooks), address)?, callbacks);
        driver::prefill(&pool.core).map_err(BuildError::Create)?;
        Ok(pool)
    }
}

impl<T: 'static> Builder<T> {
    /// Makes a pool in which any thread may take any idle resource.
    ///
    /// ```compile_fail,E0277
    /// # use lanepool::Pool;
    /// let pool = Pool::builder(|| Ok::<_, std::io::Error>(std::rc::Rc::new(1))).portable();
    /// ```
    pub fn portable(self) -> Result<Pool<T, Portable>, BuildError>
    where
        T: Send,
    {
        self.finish(true)
    }

    /// Makes a pool in which a resource stays on the thread that made it.
    pub fn pinned(self) -> Result<Pool<T, Pinned>, BuildError> {
        self.finish(false)
    }
}

impl<T: Send + 'static> Builder<T, Async> {
    /// [`validate`](Self::validate), with a test that awaits.
    pub fn validate_async(
        self,
        test: impl Fn(&mut T) -> BoxFuture<'_, bool> + Send + Sync + 'static,
    ) -> Self {
        self.check(Test::Validate, Check::Async(Box::new(test)))
    }

    /// [`health_check`](Self::health_check), with a test that awaits.
    pub fn health_check_async(
        mut self,
        interval: Duration,
        test: impl Fn(&mut T) -> BoxFuture<'_, bool> + Send + Sync + 'static,
    ) -> Self {
        self.config.health_interval = Some(interval);
        self.check(Test::Health, Check::Async(Box::new(test)))
    }

    /// Makes a portable pool for futures. A minimum or a health check needs [`Pool::upkeep`].
    pub fn build(mut self) -> Result<Pool<T, Async>, BuildError> {
        self.config.upkeep_task = true;
        self.finish(true)
    }
}

impl<T, F> fmt::Debug for Builder<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.config.fmt(f)
    }
}
