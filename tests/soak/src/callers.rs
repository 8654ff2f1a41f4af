//! What one thread does to a pool.

use std::panic::{self, AssertUnwindSafe};
use std::thread;
use std::time::Duration;

use lanepool::{Async, Blocking, Error, Lease, Pinned, Pool, Portable};

use crate::witness::{Resource, Witness, dawdle, one_in};
use crate::{forking, futures};

pub type Acquired<'a, M> = Result<Lease<'a, Resource, M>, Error>;

/// What differs between the kinds of pool.
pub trait Mode: Sized {
    /// Waits without limit, unless it is `bounded`.
    fn acquire(pool: &Pool<Resource, Self>, bounded: bool) -> Acquired<'_, Self>;

    /// Ends a lease on another thread, if it may go there.
    fn send_away(lease: Lease<'_, Resource, Self>) {
        drop(lease);
    }
}

fn block<M: Blocking>(pool: &Pool<Resource, M>, bounded: bool) -> Acquired<'_, M> {
    match bounded {
        false => pool.acquire(),
        true if one_in(2) => pool.try_acquire(),
        true => pool.acquire_timeout(Duration::from_micros(fastrand::u64(1..1500))),
    }
}

impl Mode for Pinned {
    fn acquire(pool: &Pool<Resource, Self>, bounded: bool) -> Acquired<'_, Self> {
        block(pool, bounded)
    }
}

impl Mode for Portable {
    fn acquire(pool: &Pool<Resource, Self>, bounded: bool) -> Acquired<'_, Self> {
        block(pool, bounded)
    }

    fn send_away(lease: Lease<'_, Resource, Self>) {
        thread::scope(|scope| scope.spawn(move || lease.work()).join().unwrap());
    }
}

impl Mode for Async {
    fn acquire(pool: &Pool<Resource, Self>, bounded: bool) -> Acquired<'_, Self> {
        match bounded {
            false => futures::finish(pool.acquire_async()),
            true => futures::finish(pool.try_acquire_async()),
        }
    }
}

pub fn call<M: Mode>(pool: &Pool<Resource, M>, witness: &Witness, seed: u64) {
    fastrand::seed(seed);
    let plan = witness.plan;
    for _ in 0..fastrand::u32(..if plan.on_host { 40 } else { 400 }) {
        match fastrand::u32(..1000) {
            0..600 => use_up(pool, M::acquire(pool, false), false),
            600..780 => use_up(pool, M::acquire(pool, true), true),
            780..900 => futures::race(pool),
            // A caller that holds a lease must not wait for ever for another.
            900..950 => drop([false, true, true].map(|bounded| M::acquire(pool, bounded))),
            950..960 => pool.invalidate(),
            960..970 => _ = pool.evict(),
            970..985 if plan.resizes => pool.resize(fastrand::u32(1..=plan.cap)).unwrap(),
            985..987 if plan.closes => pool.close(),
            // A dying child could keep a socket open for a moment after its permit was reaped.
            987 if !plan.moves => forking::fork(pool, witness),
            988..993 => assert!(pool.snapshot().stats.max_size <= plan.cap),
            _ => dawdle(),
        }
    }
}

/// Works with a lease and ends it in some way, or checks the reason that there is none.
pub fn use_up<M: Mode>(pool: &Pool<Resource, M>, acquired: Acquired<'_, M>, bounded: bool) {
    let lease = match acquired {
        Ok(lease) => lease,
        Err(Error::Saturated | Error::Timeout { .. }) if bounded => return,
        Err(Error::Closed) if pool.is_closed() => return,
        Err(Error::Create(_) | Error::TooManyWaiters | Error::Unavailable) => return,
        Err(cause) => panic!("an acquire failed for no reason: {cause}"),
    };
    lease.work();
    match fastrand::u32(..100) {
        0..4 => Lease::discard(lease),
        4 => M::send_away(lease),
        5 => drop(panic::catch_unwind(AssertUnwindSafe(move || {
            let _lease = lease;
            panic::resume_unwind(Box::new("a planned panic"))
        }))),
        _ => drop(lease),
    }
}
