//! loom models of the shipped code, one race each. loom fails a model in which a thread never wakes.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use loom::cell::UnsafeCell;
use loom::thread::{self, JoinHandle};

use crate::driver::worker_exit;
use crate::{Blocking, Builder, Error, Lease, Pool};

/// Counted outside loom, so that counting orders nothing.
#[derive(Default)]
struct Census {
    alive: AtomicU32,
    made: AtomicU32,
}

/// loom reports any two uses of the cell that the pool has not ordered.
struct Thing(UnsafeCell<u32>, Arc<Census>);

impl Thing {
    fn touch(&self) {
        // SAFETY: loom checks that the access is exclusive before it allows it.
        self.0.with_mut(|count| unsafe { *count += 1 });
    }
}

impl Drop for Thing {
    fn drop(&mut self) {
        self.touch();
        self.1.alive.fetch_sub(1, Relaxed);
    }
}

fn builder(max_size: u32) -> (Builder<Thing>, Arc<Census>) {
    let census = Arc::<Census>::default();
    let counts = census.clone();
    let create = move || {
        assert!(counts.alive.fetch_add(1, Relaxed) < max_size, "over the budget");
        counts.made.fetch_add(1, Relaxed);
        Ok::<_, Infallible>(Thing(UnsafeCell::new(0), counts.clone()))
    };
    let builder = Pool::builder(create).max_size(max_size).idle_timeout(None);
    (builder.patience(Duration::ZERO), census)
}

/// Explores every schedule with at most `preemptions` forced switches.
fn model(preemptions: usize, body: fn()) {
    // The order of a worker's pools follows the process's registry, so models take turns.
    static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = TURN.lock();
    let mut model = loom::model::Builder::new();
    model.preemption_bound.get_or_insert(preemptions);
    model.max_branches = 20_000;
    model.check(move || {
        body();
        worker_exit();
    });
}

fn spawn<M: 'static, R: 'static>(
    pool: &Arc<Pool<Thing, M>>,
    body: impl FnOnce(&Pool<Thing, M>) -> R + 'static,
) -> JoinHandle<R> {
    let pool = pool.clone();
    thread::spawn(move || {
        let result = body(&pool);
        drop(pool);
        worker_exit();
        result
    })
}

fn discard(lease: Lease<'_, Thing>) {
    Lease::discard(lease);
}

fn use_once<M: Blocking>(pool: &Pool<Thing, M>) {
    pool.acquire().unwrap().touch();
}

/// At rest nothing is lost: the whole budget can be leased, and not a slot more.
fn assert_whole<M: Blocking>(pool: &Pool<Thing, M>) {
    let stats = pool.stats();
    assert_eq!((stats.in_use, stats.waiting, stats.idle), (0, 0, pool.core.permits()));
    let leases: Vec<_> = (0..stats.max_size).map(|_| pool.try_acquire().unwrap()).collect();
    assert!(matches!(pool.try_acquire(), Err(Error::Saturated)));
    drop(leases);
}

#[test]
fn the_budget_is_never_overdrawn() {
    model(4, || {
        let pool = Arc::new(builder(1).0.portable().unwrap());
        let try_once = |pool: &Pool<Thing>| pool.try_acquire().map(Lease::discard).is_ok();
        let other = spawn(&pool, try_once);
        let mine = try_once(&pool);
        assert!(other.join().unwrap() || mine);
        assert_whole(&pool);
    });
}

fn release_against_wait<M: Blocking + 'static>(pool: Pool<Thing, M>, end: fn(Lease<'_, Thing, M>)) {
    let pool = Arc::new(pool);
    let lease = pool.acquire().unwrap();
    let waiter = spawn(&pool, use_once);
    lease.touch();
    end(lease);
    waiter.join().unwrap();
    assert_whole(&pool);
}

#[test]
fn a_release_reaches_a_waiter() {
    model(4, || release_against_wait(builder(1).0.portable().unwrap(), |lease| drop(lease)));
}

#[test]
fn a_release_reaches_a_patient_waiter() {
    model(4, || {
        let pool = builder(1).0.patience(Duration::from_micros(1)).portable().unwrap();
        release_against_wait(pool, |lease| drop(lease));
    });
}

#[test]
fn a_discard_reaches_a_waiter() {
    model(4, || release_against_wait(builder(1).0.portable().unwrap(), discard));
}

#[test]
fn an_overtaken_waiter_is_still_served() {
    model(3, || {
        let pool = builder(1).0.patience(Duration::from_micros(1)).portable().unwrap();
        let pool = Arc::new(pool);
        let lease = pool.acquire().unwrap();
        let waiter = spawn(&pool, use_once);
        drop(lease);
        use_once(&pool);
        waiter.join().unwrap();
        assert_whole(&pool);
    });
}

#[test]
fn a_pinned_slot_is_shed_by_a_worker_that_is_parked_elsewhere() {
    model(3, || {
        let wanted = Arc::new(builder(1).0.pinned().unwrap());
        let other = Arc::new(builder(1).0.portable().unwrap());
        let (lease, blocker) = (wanted.acquire().unwrap(), other.clone());
        let held = crate::driver::acquire(&other.core, crate::raw::Wait::No).unwrap();
        let waiter = spawn(&wanted, move |wanted| {
            use_once(wanted);
            // SAFETY: the lease is from that pool, and nobody uses its resource.
            unsafe { crate::driver::release(&blocker.core, held, crate::raw::Returned::No) }
                .unwrap();
        });
        drop(lease);
        use_once(&other);
        waiter.join().unwrap();
        assert_whole(&wanted);
    });
}

#[test]
fn a_worker_that_exits_frees_its_slot() {
    fn run<M: Blocking + 'static>(pool: Pool<Thing, M>) {
        let pool = Arc::new(pool);
        let leaver = spawn(&pool, use_once);
        use_once(&pool);
        // The other may be waiting for this worker's idle slot.
        worker_exit();
        leaver.join().unwrap();
        assert_whole(&pool);
    }
    model(3, || run(builder(1).0.portable().unwrap()));
    model(3, || run(builder(1).0.pinned().unwrap()));
}

#[test]
fn a_grant_that_races_a_timeout_is_taken_or_passed_on() {
    model(3, || {
        let pool = Arc::new(builder(1).0.portable().unwrap());
        let lease = pool.acquire().unwrap();
        let hasty = spawn(&pool, |pool| match pool.acquire_timeout(Duration::from_micros(1)) {
            Ok(lease) => lease.touch(),
            Err(error) => assert!(matches!(error, Error::Timeout { .. })),
        });
        let steady = spawn(&pool, use_once);
        drop(lease);
        hasty.join().unwrap();
        steady.join().unwrap();
        assert_whole(&pool);
    });
}

#[test]
fn a_steal_and_a_pop_never_share_a_slot() {
    model(4, || {
        let (builder, census) = builder(3);
        let pool = Arc::new(builder.portable().unwrap());
        // One in the cell, and two in the stack.
        drop([pool.acquire(), pool.acquire(), pool.acquire()]);
        let thief = spawn(&pool, use_once);
        let both = [pool.acquire().unwrap(), pool.acquire().unwrap()];
        both.iter().for_each(|lease| lease.touch());
        drop(both);
        thief.join().unwrap();
        assert_whole(&pool);
        assert_eq!(census.made.load(Relaxed), 3);
    });
}

#[test]
fn an_eviction_never_takes_a_slot_in_use() {
    model(4, || {
        let pool = Arc::new(builder(2).0.portable().unwrap());
        drop([pool.acquire(), pool.acquire()]);
        let evictor = spawn(&pool, Pool::evict);
        use_once(&pool);
        evictor.join().unwrap();
        assert_whole(&pool);
    });
}

fn close_against(user: fn(&Pool<Thing>)) {
    let (builder, census) = builder(1);
    let pool = Arc::new(builder.portable().unwrap());
    let closer = spawn(&pool, Pool::close);
    user(&pool);
    closer.join().unwrap();
    assert_eq!((census.alive.load(Relaxed), pool.core.permits()), (0, 0));
}

#[test]
fn close_destroys_what_is_created_or_released_meanwhile() {
    model(5, || {
        close_against(|pool| match pool.acquire() {
            Ok(lease) => lease.touch(),
            Err(error) => assert!(matches!(error, Error::Closed)),
        });
    });
}

#[test]
fn close_destroys_the_slot_of_a_worker_that_is_exiting() {
    model(4, || {
        close_against(|pool| {
            drop(pool.acquire());
            worker_exit();
        });
    });
}

#[test]
fn close_wakes_a_waiter() {
    model(5, || {
        close_against(|pool| {
            let first = pool.acquire();
            assert!(matches!(pool.acquire(), Err(Error::Closed)));
            drop(first);
        });
    });
}
