//! One caller at a time: reuse, order, limits, failures and counting.

mod support;

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::{Duration, Instant};

use lanepool::{Error, Lease, MAX_SIZE, Pool, Threshold};
use support::*;

in_both_modes! {
    fn resources_are_made_lazily_and_reused() {
        let (builder, census) = builder(4);
        let pool = build!(builder);
        assert_eq!(census.made(), 0);
        for _ in 0..100 {
            assert_eq!(pool.acquire().unwrap().id, 1);
        }
        let stats = pool.stats();
        assert_eq!((stats.acquired, stats.created, stats.idle, stats.in_use), (100, 1, 1, 0));
    }

    fn a_lane_is_last_in_first_out_at_any_depth() {
        let pool = build!(builder(40).0);
        let take_all = || (0..40).map(|_| pool.acquire().unwrap()).collect::<Vec<_>>();
        drop(take_all());
        let ids: Vec<_> = take_all().iter().map(|lease| lease.id).collect();
        assert_eq!(ids, (1..=40).rev().collect::<Vec<_>>());
    }

    fn a_full_pool_refuses_a_try_and_times_out_a_wait() {
        let pool = build!(builder(2).0);
        let _held = [pool.acquire().unwrap(), pool.acquire().unwrap()];
        assert!(matches!(pool.try_acquire(), Err(Error::Saturated)));
        assert!(matches!(pool.acquire_timeout(Duration::ZERO), Err(Error::Timeout { .. })));
        let start = Instant::now();
        let error = pool.acquire_timeout(ms(20)).unwrap_err();
        assert!(start.elapsed() >= ms(20));
        assert_eq!(
            error.to_string(),
            "timed out waiting for the pool: 2 in use, 0 waiting, 0 idle in other workers"
        );
        let stats = pool.stats();
        assert_eq!((stats.saturated, stats.timed_out, stats.waits, stats.waiting), (1, 2, 2, 0));
        assert!(stats.wait_time >= ms(20));
    }

    fn discard_drops_the_resource_and_frees_the_permit() {
        let (builder, census) = builder(1);
        let pool = build!(builder);
        Lease::discard(pool.acquire().unwrap());
        assert_eq!((census.alive(), pool.stats().evicted.discard), (0, 1));
        assert_eq!(pool.try_acquire().unwrap().id, 2);
    }

    fn a_failed_factory_gives_its_cause_and_uses_no_budget() {
        let calls = AtomicU32::new(0);
        let pool = build!(Pool::builder(move || match calls.fetch_add(1, SeqCst) {
            0 => Err(io::Error::other("refused")),
            1 => panic!("factory"),
            call => Ok(call),
        }).max_size(1));
        let Err(Error::Create(cause)) = pool.acquire() else { panic!("expected the cause") };
        assert_eq!(cause.downcast_ref::<io::Error>().unwrap().to_string(), "refused");
        assert_eq!(
            pool.acquire().unwrap_err().to_string(),
            "the pool could not make a resource: the factory panicked: factory"
        );
        assert_whole(&pool);
    }

    fn a_panicking_destructor_loses_no_permit() {
        struct Bomb;
        impl Drop for Bomb {
            fn drop(&mut self) {
                panic!("destructor");
            }
        }
        let pool = build!(Pool::builder(|| Ok::<_, io::Error>(Bomb)).max_size(3));
        assert_whole(&pool);
        assert_eq!(pool.evict(), 3);
        Lease::discard(pool.acquire().unwrap());
        assert_whole(&pool);
    }

    fn a_lease_that_a_panic_drops_is_discarded() {
        let (builder, census) = builder(2);
        let pool = build!(builder.reset(|_| std::process::abort()));
        let panicked = catch_unwind(AssertUnwindSafe(|| {
            let _blocking = pool.acquire().unwrap();
            poll(&mut Box::pin(async {
                let _awaited = pool.acquire_async().await.unwrap();
                panic!("half-way");
            }));
        }));
        assert!(panicked.is_err());
        assert_eq!((census.alive(), pool.stats().evicted.discard, pool.stats().in_use), (0, 2, 0));
    }

    fn a_panic_spares_a_lease_that_it_does_not_drop() {
        let pool = build!(builder(1).0);
        let lease = pool.acquire().unwrap();
        assert!(catch_unwind(|| panic!("unrelated")).is_err());
        drop(lease);
        assert_eq!(pool.acquire().unwrap().id, 1);
    }

    fn a_destructor_may_use_the_pool_while_a_panic_unwinds() {
        struct OnDrop<F: FnMut()>(F);
        impl<F: FnMut()> Drop for OnDrop<F> {
            fn drop(&mut self) {
                self.0();
            }
        }
        let pool = build!(builder(1).0);
        let panicked = catch_unwind(AssertUnwindSafe(|| {
            let _cleanup = OnDrop(|| drop(pool.acquire()));
            panic!("unrelated");
        }));
        assert!(panicked.is_err());
        assert_eq!((pool.stats().acquired, pool.stats().evicted.discard), (1, 1));
        assert_whole(&pool);
    }

    fn evict_drops_idle_resources_only() {
        let (builder, census) = builder(30);
        let pool = build!(builder);
        let kept = pool.acquire().unwrap();
        drop((0..29).map(|_| pool.acquire().unwrap()).collect::<Vec<_>>());
        assert_eq!((pool.evict(), pool.evict(), census.alive()), (29, 0, 1));
        drop(kept);
        assert_eq!(pool.acquire().unwrap().id, 1);
        assert_whole(&pool);
    }

    fn close_drops_idle_resources_now_and_leased_ones_on_return() {
        let (builder, census) = builder(2);
        let pool = build!(builder);
        let kept = pool.acquire().unwrap();
        drop(pool.acquire());
        pool.close();
        pool.close();
        assert!(pool.is_closed());
        assert_eq!(census.alive(), 1);
        assert!(matches!(pool.acquire(), Err(Error::Closed)));
        assert!(matches!(pool.try_acquire(), Err(Error::Closed)));
        drop(kept);
        let stats = pool.stats();
        assert_eq!((census.alive(), stats.evicted.shutdown, stats.closed), (0, 2, 2));
    }

    fn dropping_the_pool_drops_its_resources_and_its_factory() {
        let (builder, census) = builder(3);
        let pool = build!(builder);
        assert_whole(&pool);
        drop(pool);
        assert_eq!((census.alive(), Arc::strong_count(&census)), (0, 1));
    }

    fn a_later_pool_gets_nothing_of_an_earlier_one() {
        let mut ids = Vec::new();
        for round in 0..50 {
            let pool = build!(Pool::builder(move || Ok::<_, io::Error>(round)));
            assert_eq!(*pool.acquire().unwrap(), round);
            ids.push(pool.id());
        }
        assert!(ids.windows(2).all(|pair| pair[0] != pair[1]));
    }
}

#[test]
fn bad_settings_are_named() {
    let cause = |builder: lanepool::Builder<Conn>| builder.pinned().unwrap_err().to_string();
    assert_eq!(cause(builder(0).0), "max_size must be at least 1");
    assert_eq!(cause(builder(MAX_SIZE + 1).0), format!("max_size must be at most {MAX_SIZE}"));
    assert!(cause(builder(1).0.idle_timeout(Some(Duration::ZERO))).starts_with("idle_timeout"));
    assert_eq!(cause(builder(1).0.min_size(2)), "min_size must be at most max_size");
    assert!(cause(builder(1).0.max_waiters(u32::MAX)).starts_with("max_waiters"));
    assert!(cause(builder(1).0.max_lifetime(Duration::ZERO)).starts_with("max_lifetime"));
    assert!(
        cause(builder(1).0.health_check(Duration::ZERO, |_| true)).starts_with("health_interval")
    );
    assert!(cause(builder(1).0.on_leak(Duration::ZERO, drop)).starts_with("leak_threshold"));
    let breaker = |failures, cooldown, probes| {
        cause(builder(1).0.breaker(Threshold { failures, cooldown, probes }))
    };
    assert!(breaker(0, ms(1), 1).starts_with("breaker_failures"));
    assert!(breaker(1, Duration::MAX, 1).starts_with("breaker_cooldown"));
    assert!(breaker(1, ms(1), 4096).starts_with("breaker_probes"));
    assert!(builder(1).0.oldest_first().portable().unwrap_err().to_string().contains("pinned"));
}

#[test]
fn extreme_durations_mean_no_limit() {
    let builder = builder(MAX_SIZE).0.idle_timeout(Some(Duration::MAX)).patience(Duration::MAX);
    let builder = builder.max_lifetime(Duration::MAX).on_leak(Duration::MAX, drop);
    let pool = builder.health_check(Duration::MAX, |_| false).portable().unwrap();
    for _ in 0..2 {
        assert_eq!(pool.acquire_timeout(Duration::MAX).unwrap().id, 1);
    }
}

#[test]
fn a_thread_steals_each_of_many_idle_resources_once_oldest_first() {
    let (builder, census) = builder(5000);
    let pool = builder.portable().unwrap();
    for _ in 0..3 {
        let mut leases = take(&pool, 5000);
        leases.sort_by_key(|lease| lease.id);
        drop(leases);
        let steal = || assert!(ids(&take(&pool, 5000)).into_iter().eq(1..=5000));
        std::thread::scope(|scope| scope.spawn(steal).join().unwrap());
    }
    assert_eq!(census.made(), 5000);
}

#[test]
fn a_thread_may_use_more_pools_than_it_has_shortcuts_for() {
    let pools: Vec<_> = (0..100).map(|_| builder(1).0.pinned().unwrap()).collect();
    for _ in 0..10 {
        let leases: Vec<_> = pools.iter().map(|pool| pool.try_acquire().unwrap()).collect();
        assert_eq!(ids(&leases), [1; 100]);
    }
    assert!(pools.iter().all(|pool| (pool.stats().acquired, pool.stats().idle) == (10, 1)));
}
