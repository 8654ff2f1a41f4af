//! Tests on a resource, its age, the minimum, and changing a running pool. Time is the test's.

mod support;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use lanepool::{BuildError, Error, Lease};
use support::*;

in_both_modes! {
    fn validate_skips_new_resources_and_replaces_broken_ones() {
        let ((builder, census), calls) = (builder(3), Arc::new(AtomicU32::new(0)));
        let counter = calls.clone();
        let pool = build!(builder.validate(move |conn| {
            counter.fetch_add(1, SeqCst);
            !conn.broken
        }));
        let mut leases = take(&pool, 3);
        assert_eq!(calls.load(SeqCst), 0);
        leases[1..].iter_mut().for_each(|lease| lease.broken = true);
        drop(leases);
        // An idle one that is sound comes before a new one.
        let mut survivor = pool.acquire().unwrap();
        assert_eq!((survivor.id, calls.load(SeqCst), census.alive()), (1, 3, 1));
        survivor.broken = true;
        drop(survivor);
        assert_eq!((pool.acquire().unwrap().id, pool.stats().evicted.unhealthy), (4, 3));
        assert_whole(&pool);
    }

    fn a_waiter_that_is_handed_a_broken_resource_keeps_its_turn() {
        let pool = build!(builder(1).0.patience(Duration::ZERO).validate(|conn| !conn.broken));
        let mut held = pool.acquire().unwrap();
        let (mut first, mut second) = (queued(pool.acquire_async()), queued(pool.acquire_async()));
        held.broken = true;
        drop(held);
        let lease = poll(&mut first).unwrap().unwrap();
        assert_eq!((lease.id, poll(&mut second).is_none()), (2, true));
    }

    fn reset_tidies_or_rejects_before_anybody_else_gets_the_resource() {
        let (builder, census) = builder(1);
        let pool = build!(builder.reset(|conn| std::mem::take(&mut conn.broken) || conn.id > 1));
        pool.acquire().unwrap().broken = true;
        let lease = pool.acquire().unwrap();
        assert_eq!((lease.id, lease.broken), (1, false));
        let mut waiter = queued(pool.acquire_async());
        drop(lease);
        assert_eq!((census.alive(), pool.stats().evicted.unhealthy), (0, 1));
        assert_eq!(poll(&mut waiter).unwrap().unwrap().id, 2);
    }

    fn a_panic_in_any_callback_loses_no_permit() {
        let setups: [fn(lanepool::Builder<Conn>) -> _; 5] = [
            |it| it.validate(|_| panic!("validate")),
            |it| it.reset(|_| panic!("reset")),
            |it| it.health_check(secs(1), |_| panic!("health")),
            // SAFETY: it names no descriptor.
|it| unsafe { it.descriptor(|_| panic!("descriptor")) },
            |it| it.on_leak(secs(1), |_| panic!("leak")),
        ];
        for (setup, survivors) in setups.into_iter().zip([2, 0, 0, 2, 2]) {
            let (builder, census, clock) = timed(2);
            let pool = build!(setup(builder));
            let leases = take(&pool, 2);
            pass(&clock, 2);
            drop(leases);
            pass(&clock, 2);
            assert_eq!(census.alive(), survivors);
            assert_whole(&pool);
        }
    }

    fn the_idle_timeout_is_never_early_and_at_most_two_ticks_late() {
        let (builder, census, clock) = timed(1);
        let pool = build!(builder.idle_timeout(Some(secs(16))));
        drop(pool.acquire());
        for _ in 0..3 {
            pass(&clock, 15);
            assert_eq!(pool.acquire().unwrap().id, 1);
        }
        pass(&clock, 16 + 2 * 2);
        assert_eq!((census.alive(), pool.stats().evicted.idle_timeout), (0, 1));
    }

    fn the_health_check_visits_idle_resources_and_keeps_their_order_and_age() {
        let ((builder, census, clock), seen) = (timed(12), Arc::new(Mutex::new(Vec::new())));
        let log = seen.clone();
        let pool = build!(builder.idle_timeout(Some(secs(60))).health_check(secs(8), move |conn| {
            log.lock().unwrap().push(conn.id);
            conn.id != 3
        }));
        let mut leases = take(&pool, 12);
        let _held = leases.pop();
        drop(leases);
        pass(&clock, 7);
        assert!(seen.lock().unwrap().is_empty());
        pass(&clock, 2);
        assert_eq!(*seen.lock().unwrap(), (1..=11).collect::<Vec<_>>());
        assert_eq!(ids(&take(&pool, 10)), [11, 10, 9, 8, 7, 6, 5, 4, 2, 1]);
        pass(&clock, 62);
        assert_eq!((census.alive(), pool.stats().evicted.idle_timeout), (1, 10));
    }

    fn the_minimum_is_made_beforehand_spared_and_refilled() {
        let (builder, census, clock) = timed(5);
        let pool = build!(builder.min_size(2).idle_timeout(Some(secs(10))));
        assert_eq!((pool.stats().idle, pool.stats().acquired), (2, 0));
        drop(take(&pool, 5));
        pass(&clock, 60);
        assert_eq!((census.alive(), census.made()), (2, 5));
        take(&pool, 2).into_iter().for_each(Lease::discard);
        assert_eq!(census.alive(), 0, "a release does not wait for a connect");
        clock.advance(Duration::ZERO);
        assert_eq!((census.alive(), census.made()), (2, 7));
        pool.close();
        pass(&clock, 5);
        assert_eq!(census.alive(), 0);
    }

    fn a_failing_factory_causes_no_storm_and_the_pool_recovers_alone() {
        let (builder, census, clock) = timed(4);
        let pool = build!(builder.min_size(3));
        census.down.store(true, SeqCst);
        pool.invalidate();
        let before = census.attempts.load(SeqCst);
        for _ in 0..300 {
            clock.advance(ms(10));
        }
        assert_eq!(census.attempts.load(SeqCst) - before, 3, "one a second");
        for attempt in 1..=50 {
            assert!(pool.acquire().unwrap_err().to_string().ends_with("the server is down"));
            assert_eq!(census.attempts.load(SeqCst) - before, 3 + attempt);
        }
        census.down.store(false, SeqCst);
        pass(&clock, 1);
        assert_eq!((census.alive(), pool.stats().failed), (3, 50));
    }

    fn no_resource_is_lent_past_its_lifetime_even_with_no_maintenance() {
        // The maintenance thread leaves alone a slot that is leased,
        let pool = build!(builder(1).0.max_lifetime(ms(20)));
        for id in 1..4 {
            let lease = pool.acquire().unwrap();
            thread::sleep(ms(21));
            assert_eq!(lease.id, id, "a lease is never cut short");
        }
        // or reserved for a waiter.
        let (builder, _, clock) = timed(1);
        let pool = build!(builder.max_lifetime(ms(100)).patience(Duration::ZERO));
        let lease = pool.acquire().unwrap();
        let mut waiter = queued(pool.acquire_async());
        drop(lease);
        clock.advance(ms(100));
        assert_eq!((poll(&mut waiter).unwrap().unwrap().id, pool.stats().evicted.lifetime), (2, 1));
    }

    fn lifetimes_are_spread_over_their_last_tenth() {
        let (builder, census, clock) = timed(200);
        let pool = build!(builder.idle_timeout(None).max_lifetime(secs(1000)));
        drop(take(&pool, 200));
        pass(&clock, 899);
        assert_eq!(census.alive(), 200);
        let counts: BTreeSet<_> = (0..101).map(|_| (pass(&clock, 1), census.alive()).1).collect();
        assert!(counts.len() > 15, "they went in only {} steps", counts.len());
        assert_eq!((census.alive(), pool.stats().evicted.lifetime), (0, 200));
    }

    fn invalidate_retires_idle_resources_now_and_leased_ones_on_return() {
        let (builder, census) = builder(3);
        let pool = build!(builder);
        let held = pool.acquire().unwrap();
        drop(take(&pool, 2));
        pool.invalidate();
        assert_eq!(census.alive(), 1);
        drop(pool.acquire());
        drop(held);
        assert_eq!((census.alive(), pool.acquire().unwrap().id), (1, 4));
        assert_whole(&pool);
    }

    fn nothing_is_made_over_the_limit_however_it_moves() {
        for seed in 0..50 {
            let (builder, census) = builder(10);
            let pool = build!(builder);
            let mut leases = take(&pool, 10);
            pool.resize(2).unwrap();
            pool.resize(4).unwrap();
            fastrand::Rng::with_seed(seed).shuffle(&mut leases);
            while leases.len() >= 4 {
                assert!(matches!(pool.try_acquire(), Err(Error::Saturated)));
                leases.pop();
            }
            drop(leases);
            assert_whole(&pool);
            assert_eq!((census.made(), census.alive(), pool.stats().max_size), (10, 4, 4));
        }
    }

    fn a_waiter_whose_permit_a_shrink_took_back_is_served_later() {
        let unrelated = build!(builder(1).0);
        for _ in 0..50 {
            let pool = build!(builder(1).0);
            let held = pool.acquire().unwrap();
            thread::scope(|scope| {
                let waiter = scope.spawn(|| pool.acquire_timeout(LONG).map(drop));
                wait_for_waiters(&pool, 1);
                pool.resize(2).unwrap();
                pool.resize(1).unwrap();
                wait_until("it has looked", || waiter.is_finished() || pool.stats().waiting == 1);
                drop(held);
                // It may have been out of the queue then, and a pinned slot is shed only in a call.
                wait_until("it is served", || (drop(unrelated.acquire()), waiter.is_finished()).1);
                waiter.join().unwrap().unwrap();
            });
        }
    }

    fn growing_serves_waiters_and_shrinking_drops_idle_resources() {
        let (builder, census) = builder(1);
        let pool = build!(builder.min_size(1));
        let held = pool.acquire().unwrap();
        let mut waiters = [(); 3].map(|()| queued(pool.acquire_async()));
        pool.resize(3).unwrap();
        let served = waiters.each_mut().map(poll);
        assert_eq!(served.each_ref().map(Option::is_some), [true, true, false]);
        drop((waiters, served, held));
        pool.resize(1).unwrap();
        assert_eq!(census.alive(), 1);
        assert_eq!(pool.resize(0).unwrap_err().to_string(), "max_size must be at least 1");
        assert_whole(&pool);
    }

    fn a_leak_is_reported_once_with_where_it_was_taken() {
        let ((builder, _, clock), reports) = (timed(3), Arc::new(Mutex::new(Vec::new())));
        let log = reports.clone();
        let pool = build!(builder.on_leak(secs(8), move |leak| log.lock().unwrap().push(leak)));
        let (leaked, line) = (pool.acquire().unwrap(), line!());
        for _ in 0..30 {
            let _brief = pool.acquire().unwrap();
            pass(&clock, 1);
        }
        assert_eq!(leaked.id, 1, "nothing is taken away");
        drop(leaked);
        let [report] = reports.lock().unwrap()[..] else { panic!("{reports:?}") };
        let site = report.site.unwrap();
        assert_eq!((site.file(), site.line(), report.held), (file!(), line, secs(8)));
        assert_eq!(pool.stats().leaks, 1);
    }

    fn drain_waits_for_the_leases_until_its_deadline() {
        let (builder, census, clock) = timed(2);
        let pool = build!(builder);
        let held = pool.acquire().unwrap();
        thread::scope(|scope| {
            let hasty = scope.spawn(|| pool.drain(secs(1)));
            let patient = scope.spawn(|| pool.drain(Duration::MAX));
            wait_until("the deadline passes", || (pass(&clock, 1), hasty.is_finished()).1);
            assert!(!hasty.join().unwrap() && pool.is_closed() && !patient.is_finished());
            drop(held);
            assert!(patient.join().unwrap());
        });
        assert_eq!(census.alive(), 0);
    }
}

#[test]
fn a_pool_that_cannot_make_its_minimum_says_why_and_leaves_nothing() {
    let census = Arc::<Census>::default();
    let counts = census.clone();
    let create = move || if counts.made() < 2 { Ok(counts.make()) } else { Err("refused") };
    let error = lanepool::Pool::builder(create).min_size(3).portable().unwrap_err();
    assert!(matches!(&error, BuildError::Create(cause) if cause.to_string() == "refused"));
    assert_eq!((census.made(), census.alive()), (2, 0));
}

#[test]
fn oldest_first_is_first_in_first_out_at_any_depth() {
    let (builder, _, clock) = timed(20);
    let pool = builder.oldest_first().health_check(secs(1), |conn| conn.id != 20).pinned().unwrap();
    drop(take(&pool, 20));
    let turns: Vec<_> = (0..25).map(|_| pool.acquire().unwrap().id).collect();
    assert_eq!(turns, (1..=20).chain(1..=5).collect::<Vec<_>>());
    pass(&clock, 2);
    assert_eq!(ids(&take(&pool, 19)), (6..=19).chain(1..=5).collect::<Vec<_>>());
}

#[test]
fn the_maintenance_thread_checks_refills_and_reports_by_itself() {
    let ((builder, census), leaks) = (builder(3), Arc::new(AtomicU32::new(0)));
    let counter = leaks.clone();
    let builder = builder.on_leak(ms(5), move |_| _ = counter.fetch_add(1, SeqCst));
    let pool = builder.min_size(2).health_check(ms(5), |conn| conn.id > 5).portable().unwrap();
    wait_until("sound ones are in place", || census.made() == 7 && census.alive() == 2);
    let _held = pool.acquire().unwrap();
    wait_until("the leak is reported", || leaks.load(SeqCst) == 1);
}

#[test]
fn a_pinned_minimum_is_never_made_on_the_maintenance_thread() {
    let (builder, census) = builder(3);
    let pool = builder.min_size(2).on_leak(ms(1), drop).pinned().unwrap();
    let held = pool.acquire().unwrap();
    // The report gives the maintenance thread a lane in this pool.
    wait_until("the leak is reported", || pool.stats().leaks == 1);
    pool.evict();
    thread::sleep(ms(20));
    wait_until("it is refilled", || (pool.resize(3), census.alive() == 2).1);
    assert_eq!((held.thread, pool.acquire().unwrap().thread), (this_thread(), this_thread()));
}

#[test]
fn an_oldest_first_pool_keeps_its_order_through_checks_and_does_not_grow() {
    let (builder, census, clock) = timed(3);
    let builder = builder.oldest_first().min_size(3).idle_timeout(None);
    let pool = builder.health_check(secs(1), |conn| conn.id == 1 || conn.id == 3).pinned().unwrap();
    pass(&clock, 5);
    let bytes = pool.stats().bytes;
    pass(&clock, 200);
    assert!(census.made() > 100, "one is replaced again and again");
    assert_eq!(pool.stats().bytes, bytes);
    assert_eq!(ids(&take(&pool, 3)), [1, 3, census.made()]);
}

#[test]
fn an_oldest_first_pool_lends_the_replacement_of_a_failed_resource_last() {
    let (builder, _, clock) = timed(3);
    let builder = builder.oldest_first().min_size(3).idle_timeout(None);
    let pool = builder.health_check(secs(10), |conn| conn.id != 2).pinned().unwrap();
    pass(&clock, 12);
    let next = || pool.acquire().unwrap().id;
    assert!(std::iter::repeat_with(next).take(300).eq([1, 3, 4].into_iter().cycle().take(300)));
}

#[test]
fn a_lease_that_outlasts_its_lifetime_is_dropped_on_return_with_no_reset() {
    let (builder, census, clock) = timed(1);
    let pool = builder.max_lifetime(secs(100)).reset(|conn| !conn.broken).portable().unwrap();
    (0..10).for_each(|_| drop(pool.acquire()));
    let mut lease = pool.acquire().unwrap();
    lease.broken = true;
    pass(&clock, 101);
    drop(lease);
    assert_eq!((census.alive(), pool.stats().evicted.lifetime), (0, 1));
}

/// More slots than a lane has cells expire in its stack, beneath the newer ones that callers use.
#[test]
fn a_portable_pool_whose_slots_expire_in_a_stack_does_not_grow() {
    let (builder, census, clock) = timed(32);
    let pool = builder.min_size(32).max_lifetime(secs(20)).portable().unwrap();
    let lifetimes = |count| {
        for _ in 0..count {
            pass(&clock, 20);
            (0..5).for_each(|_| drop(pool.acquire().unwrap()));
        }
        pool.stats().bytes
    };
    assert_eq!(lifetimes(2), lifetimes(50));
    assert!(census.made() > 32 * 50, "they are replaced again and again");
    assert_whole(&pool);
}
