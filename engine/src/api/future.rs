//! The driver for futures: it awaits where the blocking one would block.

use std::future::poll_fn;
use std::marker::PhantomData;
use std::ops::ControlFlow::{Break, Continue};
use std::panic::Location;
use std::task::Poll;

use super::callbacks::{self, BoxFuture, Callbacks, Check, Create};
use super::error::Error;
use super::lease::Lease;
use super::mode::Async;
use super::pool::{Pool, conclude};
use crate::driver::{self, Failure, FastAcquire, Running};
use crate::raw::{self, Op, Step, Test, Wait};
use crate::sync::contain;

/// Awaits a user's future, and stops a panic in it or in its making.
async fn contain_async<'a, R>(make: impl FnOnce() -> BoxFuture<'a, R>) -> Result<R, String> {
    let mut future = contain(make)?;
    poll_fn(|context| contain(|| future.as_mut().poll(context))?.map(Ok)).await
}

/// Does steps until there is a result. If this future is dropped, `running` then aborts the
/// operation.
async fn finish<T>(
    running: &mut Running<'_>,
    callbacks: &Callbacks<T>,
    mut step: Step,
) -> Result<Option<raw::Lease>, Failure> {
    loop {
        let check = match step {
            Step::Test(test, resource) => match &callbacks.checks[test as usize] {
                // SAFETY: the operation holds the slot until after this borrow ends.
                Some(Check::Async(check)) => Some((check, unsafe { &mut *resource.cast::<T>() })),
                _ => None,
            },
            _ => None,
        };
        step = if let Step::Wait = step {
            poll_fn(|context| running.poll(context.waker())).await
        } else if let (Step::Create, Create::Async(create)) = (step, &callbacks.create) {
            let made = contain_async(create).await;
            running.created(made.map(|made| made.map(callbacks::boxed)))
        } else if let Some((check, resource)) = check {
            let ok = contain_async(|| check(resource)).await;
            running.resume(ok.unwrap_or(false).into())
        } else {
            match running.step(step) {
                Continue(step) => step,
                Break(result) => return result,
            }
        };
    }
}

/// A future that holds this is not `Send` if the pool is pinned.
struct Mode<M>(PhantomData<M>);

impl<M> Drop for Mode<M> {
    fn drop(&mut self) {}
}

impl<T, M> Pool<T, M> {
    /// Leases a resource without blocking the thread, in the same queue as blocking callers.
    ///
    /// It needs no particular runtime, and is cancel-safe: a future that is dropped passes on
    /// whatever it held. For a time limit, use your runtime's `timeout`. A pinned pool's future is
    /// not `Send`:
    ///
    /// ```compile_fail
    /// # let pool = lanepool::Pool::builder(|| Ok::<_, std::io::Error>(1u8)).pinned().unwrap();
    /// fn send(_: impl Send) {}
    /// send(pool.acquire_async());
    /// ```
    #[track_caller]
    #[inline]
    pub fn acquire_async(&self) -> impl Future<Output = Result<Lease<'_, T, M>, Error>> {
        self.lease_async(Wait::Forever, Location::caller())
    }

    /// As [`acquire_async`](Self::acquire_async), but fails in place of queueing.
    #[track_caller]
    #[inline]
    pub fn try_acquire_async(&self) -> impl Future<Output = Result<Lease<'_, T, M>, Error>> {
        self.lease_async(Wait::No, Location::caller())
    }

    pub(super) async fn lease_async(
        &self,
        wait: Wait,
        site: &'static Location<'static>,
    ) -> Result<Lease<'_, T, M>, Error> {
        let (core, _mode) = (&*self.core, Mode::<M>(PhantomData));
        let awaits = core.validates() && self.callbacks.awaits(Test::Validate);
        let fast = if awaits { FastAcquire::Declined } else { self.acquire_fast() };
        let lease = match fast {
            FastAcquire::Leased(lease) => lease,
            _ => {
                let mut running = Running::new(core, Op::default());
                // SAFETY: this pool has just given it.
                let step = unsafe { fast.begin(core, &mut running.op, wait, true) };
                let result = finish(&mut running, &self.callbacks, step).await;
                conclude(core, driver::leased(result), site)?
            }
        };
        // SAFETY: the lease is new, and this pool's resources are `Box<T>`.
        Ok(unsafe { Lease::new(core, lease) })
    }
}

impl<T> Pool<T, Async> {
    /// Makes the minimum and runs the health checks, until the pool is closed. Only your runtime
    /// can run an async factory, so a pool with either setting needs one task that awaits this.
    pub async fn upkeep(&self) {
        loop {
            let mut running = Running::new(&self.core, Op::default());
            let next =
                poll_fn(|context| match self.core.next_upkeep(&mut running.op, context.waker()) {
                    None if !self.is_closed() => Poll::Pending,
                    step => Poll::Ready(step),
                });
            let Some(step) = next.await else { return };
            // A failed refill is tried again later, and acquires get the cause themselves.
            let _ = finish(&mut running, &self.callbacks, step).await;
            driver::run_chores();
        }
    }
}
