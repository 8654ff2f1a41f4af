//! Foreign code that calls back in, or never lets up: wakers, slow checks and slow factories.

mod support;

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::task::{Wake, Waker};
use std::thread;

use lanepool::raw::{self, Op, Reply, Step, Wait};
use lanepool::{Config, Pool, driver, runtime};
use support::*;

struct OnWake<F>(F);

impl<F: Fn()> Wake for OnWake<F> {
    fn wake(self: Arc<Self>) {
        self.0();
    }
}

fn waker(on_wake: impl Fn() + Send + Sync + 'static) -> Waker {
    Arc::new(OnWake(on_wake)).into()
}

#[test]
fn a_waker_that_drops_the_pool_leaves_the_running_call_its_lane() {
    let mut config = Config::default();
    (config.max_size, config.idle_timeout) = (1, None);
    let core = runtime::new_pool(&config, None, 0).unwrap();
    let (mut maker, mut waiter) = (Op::default(), Op::default());
    assert!(matches!(core.acquire(&mut maker, Wait::No), Step::Create));
    assert!(matches!(core.acquire_polled(&mut waiter, Wait::Forever), Step::Wait));

    // The lane holds one reference to the pool for as long as it lives.
    let (weak, holders) = (Arc::downgrade(&core), Arc::new(Mutex::new(Vec::new())));
    let seen = holders.clone();
    let waker = waker(move || {
        weak.upgrade().unwrap().dispose();
        driver::run_chores();
        seen.lock().unwrap().push(weak.strong_count());
    });
    // SAFETY: both operations were begun on this pool.
    unsafe {
        assert!(matches!(core.poll(&mut waiter, Some(&waker)), Step::Wait));
        assert!(matches!(core.resume(&mut maker, Reply::Failed), Step::Failed(_)));
        assert!(matches!(core.abort(&mut waiter), Step::Failed(_)));
    }
    assert_eq!(*holders.lock().unwrap(), [2]);
    driver::run_chores();
    assert_eq!(Arc::strong_count(&core), 1);
}

#[test]
fn a_binding_is_never_given_a_typed_pool_with_its_chore() {
    let (builder, census) = builder(2);
    let pool = builder.pinned().unwrap();
    let held = pool.acquire().unwrap();
    drop(pool.acquire());
    thread::scope(|scope| scope.spawn(|| pool.evict()).join().unwrap());
    assert!(raw::has_chores(raw::Form::Callbacks));
    assert!(raw::next_chore(&mut Op::default()).is_none());

    let second = pool.try_acquire().unwrap();
    assert!(pool.try_acquire().is_err());
    assert_eq!((held.id, second.id, census.alive()), (1, 3, 2));
}

#[test]
fn checks_that_are_slower_than_their_interval_let_a_pinned_caller_go() {
    const TRAPPED: u32 = 100;
    let checks = Arc::new(AtomicU32::new(0));
    let counter = checks.clone();
    let check = move |_: &mut Conn| {
        if counter.fetch_add(1, SeqCst) < TRAPPED {
            thread::sleep(ms(10));
        }
        true
    };
    let pool = builder(3).0.health_check(ms(2), check).pinned().unwrap();
    drop(take(&pool, 3));
    wait_until("a round of checks", || {
        drop(pool.acquire());
        checks.load(SeqCst) > 0
    });
    assert!(checks.load(SeqCst) < TRAPPED);
}

#[test]
fn a_factory_that_is_slower_than_the_lifetime_does_not_refill_for_ever() {
    let attempts = Arc::new(AtomicU32::new(0));
    let counter = attempts.clone();
    let create = move || {
        thread::sleep(ms(3));
        if counter.fetch_add(1, SeqCst) < 100 { Ok(()) } else { Err("trapped") }
    };
    Pool::builder(create).min_size(1).max_lifetime(ms(1)).pinned().unwrap();
    assert_eq!(attempts.load(SeqCst), 1);
}
