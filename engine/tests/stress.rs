//! Many threads doing everything at once: the cap holds, and no resource is ever shared.

mod support;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use lanepool::{Error, Lease, Pool};
use support::*;

const THREADS: u64 = 8;
const GENERATIONS: u64 = 5;
const ROUNDS: u64 = 4000;

fn hammer<M: lanepool::Blocking>(
    pool: &Pool<Conn, M>,
    max_size: u32,
    pinned: bool,
    seed: u64,
    leased: &AtomicU64,
) {
    let mut random = fastrand::Rng::with_seed(seed);
    for _ in 0..ROUNDS {
        let lease = match random.u32(..100) {
            0 => {
                pool.evict();
                continue;
            }
            1 => {
                pool.invalidate();
                continue;
            }
            2 => {
                pool.resize(random.u32(1..=max_size)).unwrap();
                continue;
            }
            3..20 => pool.try_acquire(),
            20..40 => pool.acquire_timeout(Duration::from_micros(random.u64(..200))),
            _ => Ok(pool.acquire_timeout(LONG).expect("a waiter was forgotten")),
        };
        let lease = match lease {
            Ok(lease) => lease,
            Err(Error::Saturated | Error::Timeout { .. }) => continue,
            Err(error) => panic!("{error}"),
        };
        let more: Vec<_> = (0..random.u32(..20).saturating_sub(10))
            .map_while(|_| pool.try_acquire().ok())
            .collect();
        leased.fetch_add(1 + more.len() as u64, Relaxed);
        for lease in more.iter().chain([&lease]) {
            assert!(!pinned || lease.thread == this_thread(), "a pinned resource moved");
            lease.exclusively(|| random.u32(..8).eq(&0).then(thread::yield_now).unwrap_or(()));
        }
        if random.u32(..20) == 0 {
            Lease::discard(lease);
        }
    }
}

fn stress<M: lanepool::Blocking>(pool: &Pool<Conn, M>, census: &Census, pinned: bool) {
    let (leased, max_size) = (AtomicU64::new(0), pool.stats().max_size);
    thread::scope(|scope| {
        for lineage in 0..THREADS {
            let leased = &leased;
            // Threads come and go, so lanes end while others steal from them.
            scope.spawn(move || {
                for generation in 0..GENERATIONS {
                    let seed = lineage * GENERATIONS + generation;
                    scope
                        .spawn(move || hammer(pool, max_size, pinned, seed, leased))
                        .join()
                        .unwrap();
                }
            });
        }
    });
    assert_eq!(pool.stats().acquired, leased.into_inner());
    pool.resize(max_size).unwrap();
    assert_whole(pool);
    assert_eq!(census.peak(), max_size);
    assert!(!pinned || census.dropped_elsewhere() == 0);
}

#[test]
fn portable_pools_keep_the_cap_and_exclusive_use() {
    for (max_size, patience) in [(1, 0), (1, 1000), (3, 0), (3, 50), (12, 1000)] {
        let (builder, census) = builder(max_size);
        let builder = builder.patience(Duration::from_micros(patience)).idle_timeout(Some(ms(1)));
        stress(&builder.portable().unwrap(), &census, false);
    }
}

#[test]
fn pinned_pools_keep_the_cap_and_exclusive_use() {
    for max_size in [1, 3, 12] {
        let (builder, census) = builder(max_size);
        stress(&builder.idle_timeout(Some(ms(1))).pinned().unwrap(), &census, true);
    }
}

/// Every setting that adds a step, each of which sometimes fails.
fn fussy(max_size: u32) -> (lanepool::Builder<Conn>, std::sync::Arc<Census>) {
    let test = |conn: &mut Conn| {
        conn.exclusively(std::hint::spin_loop);
        fastrand::u32(..30) > 0
    };
    let (builder, census) = builder(max_size);
    let builder = builder.min_size(1).max_lifetime(ms(3)).on_leak(ms(1), drop);
    (builder.validate(test).reset(test).health_check(ms(1), test), census)
}

#[test]
fn pools_with_every_test_keep_the_cap_and_exclusive_use() {
    let ((first, portable), (second, pinned)) = (fussy(4), fussy(4));
    stress(&first.portable().unwrap(), &portable, false);
    // Built on a thread that exits: the minimum would be out of reach in one that sleeps.
    let pool = thread::spawn(|| second.oldest_first().pinned().unwrap()).join().unwrap();
    stress(&pool, &pinned, true);
}

in_both_modes! {
    fn close_races_with_health_checks_and_refills() {
        for round in 0..100 {
            let (builder, census) = fussy(3);
            let pool = build!(builder);
            drop([pool.acquire(), pool.acquire()]);
            thread::scope(|scope| {
                let user = scope.spawn(|| while !pool.is_closed() {
                    drop(pool.acquire_timeout(ms(1)));
                });
                thread::sleep(Duration::from_micros(30 * round));
                assert!(pool.drain(LONG));
                user.join().unwrap();
            });
            assert_eq!((census.alive(), pool.stats().evicted.total()), (0, census.made().into()));
        }
    }

    fn close_at_any_moment_drops_each_resource_and_tells_every_caller() {
        for round in 0..300 {
            let (builder, census) = builder(2);
            let pool = build!(builder);
            let work = || loop {
                match pool.acquire_timeout(LONG) {
                    Ok(lease) => lease.exclusively(thread::yield_now),
                    Err(error) => break assert!(matches!(error, Error::Closed), "{error}"),
                }
            };
            thread::scope(|scope| {
                let threads = [(); 4].map(|()| scope.spawn(work));
                thread::sleep(Duration::from_micros(round));
                pool.close();
                threads.into_iter().for_each(|thread| thread.join().unwrap());
            });
            assert_eq!(census.alive(), 0);
            assert_eq!(pool.stats().evicted.total(), census.made().into());
        }
    }
}
