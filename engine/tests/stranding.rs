//! Idle slots in one thread's lane never keep another thread waiting for ever.

mod support;

use std::io;
use std::rc::Rc;
use std::sync::mpsc;
use std::thread::{self, Scope};

use lanepool::{Error, Pool};
use support::*;

/// A thread that runs what it is sent, and otherwise sleeps outside any pool.
struct Other<'env>(mpsc::Sender<Box<dyn FnOnce() + Send + 'env>>);

impl<'env> Other<'env> {
    fn start<'scope>(scope: &'scope Scope<'scope, 'env>) -> Self {
        let (jobs, inbox) = mpsc::channel::<Box<dyn FnOnce() + Send + 'env>>();
        scope.spawn(move || inbox.into_iter().for_each(|job| job()));
        Self(jobs)
    }

    fn run<R: Send + 'env>(&self, job: impl FnOnce() -> R + Send + 'env) -> R {
        let (done, result) = mpsc::channel();
        self.0.send(Box::new(move || done.send(job()).unwrap())).unwrap();
        result.recv().unwrap()
    }
}

#[test]
fn portable_slots_are_stolen_from_a_sleeping_thread() {
    let (builder, census) = builder(20);
    let pool = builder.portable().unwrap();
    thread::scope(|scope| {
        let other = Other::start(scope);
        other.run(|| assert_whole(&pool));
        let stolen: Vec<_> = (0..20).map(|_| pool.try_acquire().unwrap()).collect();
        assert_eq!((stolen.len(), census.made()), (20, 20));
    });
}

#[test]
fn portable_slots_outlive_their_thread() {
    let (builder, census) = builder(20);
    let pool = builder.portable().unwrap();
    thread::scope(|scope| scope.spawn(|| assert_whole(&pool)).join().unwrap());
    assert_whole(&pool);
    assert_eq!(census.made(), 20);
}

#[test]
fn a_pinned_release_makes_way_for_another_threads_waiter() {
    let (builder, census) = builder(1);
    let pool = builder.pinned().unwrap();
    let held = pool.acquire().unwrap();
    thread::scope(|scope| {
        let waiter = scope.spawn(|| pool.acquire().unwrap().id);
        wait_for_waiters(&pool, 1);
        drop(held);
        assert_eq!(waiter.join().unwrap(), 2);
    });
    assert_eq!((census.peak(), census.dropped_elsewhere()), (1, 0));
    assert_eq!(pool.stats().evicted.rebalance, 1);
}

#[test]
fn a_pinned_slot_is_shed_at_the_next_call_into_any_pool() {
    let ((builder, census), unrelated) = (builder(3), builder(1).0.portable().unwrap());
    let pool = builder.pinned().unwrap();
    assert_whole(&pool);
    drop(unrelated.acquire());
    thread::scope(|scope| {
        let waiter = scope.spawn(|| pool.acquire().unwrap().id);
        wait_until("the waiter is served", || {
            drop(unrelated.acquire());
            waiter.is_finished()
        });
        assert_eq!(waiter.join().unwrap(), 4);
    });
    assert_eq!((pool.stats().evicted.rebalance, census.dropped_elsewhere()), (1, 0));
}

#[test]
fn a_refused_try_asks_for_one_slot() {
    let (pool, unrelated) = (builder(3).0.pinned().unwrap(), builder(1).0.pinned().unwrap());
    thread::scope(|scope| {
        let other = Other::start(scope);
        other.run(|| assert_whole(&pool));
        assert!(matches!(pool.try_acquire(), Err(Error::Saturated)));
        other.run(|| drop(unrelated.acquire()));
        assert_eq!(pool.try_acquire().unwrap().id, 4);
        assert_eq!(pool.stats().idle_elsewhere, 2);
    });
}

#[test]
fn a_thread_that_is_parked_in_another_pool_sheds_at_once() {
    let (pool, blocked) = (builder(1).0.pinned().unwrap(), builder(1).0.portable().unwrap());
    let blocker = blocked.acquire().unwrap();
    thread::scope(|scope| {
        scope.spawn(|| {
            drop(pool.acquire());
            drop(blocked.acquire());
        });
        wait_for_waiters(&blocked, 1);
        let id = pool.acquire_timeout(LONG).map(|lease| lease.id);
        drop(blocker);
        assert_eq!(id.unwrap(), 2);
    });
}

#[test]
fn a_timeout_tells_of_slots_that_a_sleeping_thread_holds() {
    let (builder, census) = builder(2);
    let pool = builder.pinned().unwrap();
    thread::scope(|scope| {
        let other = Other::start(scope);
        other.run(|| assert_whole(&pool));
        let error = pool.acquire_timeout(ms(10)).unwrap_err();
        assert!(matches!(error, Error::Timeout { idle_elsewhere: 2, in_use: 0, .. }), "{error}");
        // The need has passed, so nothing is given up.
        other.run(|| drop(pool.acquire()));
        assert_eq!(census.alive(), 2);
    });
}

#[test]
fn evict_marks_other_threads_slots_for_their_owners() {
    let (builder, census) = builder(3);
    let pool = builder.pinned().unwrap();
    thread::scope(|scope| {
        let other = Other::start(scope);
        other.run(|| drop([pool.acquire(), pool.acquire()]));
        drop(pool.acquire());
        assert_eq!((pool.evict(), census.alive()), (1, 2));
        assert_eq!(other.run(|| pool.acquire().unwrap().id), 4);
        assert_eq!((census.alive(), census.dropped_elsewhere()), (1, 0));
    });
}

#[test]
fn an_exiting_thread_drops_its_idle_slots_and_refunds_its_leases() {
    let (builder, census) = builder(3);
    let pool = builder.pinned().unwrap();
    let body = || {
        std::mem::forget(pool.acquire());
        drop([pool.acquire(), pool.acquire()]);
    };
    thread::scope(|scope| scope.spawn(body).join().unwrap());
    assert_eq!((census.alive(), census.dropped_elsewhere()), (1, 0));
    let leases = [(); 3].map(|()| pool.try_acquire().unwrap());
    assert_eq!(leases.map(|lease| lease.id), [4, 5, 6]);
}

#[test]
fn a_new_thread_inherits_nothing_from_a_dead_one() {
    let pool = Pool::builder(|| Ok::<_, io::Error>(Rc::new(this_thread()))).max_size(1);
    let pool = pool.pinned().unwrap();
    for _ in 0..200 {
        let body = || assert_eq!(**pool.acquire_timeout(LONG).unwrap(), this_thread());
        thread::scope(|scope| scope.spawn(body).join().unwrap());
    }
    assert_eq!((pool.stats().created, pool.stats().acquired), (200, 200));
}

#[test]
fn a_dropped_pools_pinned_slots_are_dropped_by_their_owner() {
    let ((builder, census), unrelated) = (builder(2), builder(1).0.pinned().unwrap());
    let pool = builder.pinned().unwrap();
    assert_whole(&pool);
    thread::spawn(move || drop(pool)).join().unwrap();
    assert_eq!(census.alive(), 2);
    drop(unrelated.acquire());
    assert_eq!((census.alive(), census.dropped_elsewhere()), (0, 0));
}
