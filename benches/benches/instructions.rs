//! Instruction counts, which are the gate against slowdowns. Time never is.
//!
//! Each function hands its set-up back, so that neither making nor dropping that is counted.

#![allow(missing_docs, reason = "iai-callgrind's macros make public items")]

use std::convert::Infallible;
use std::hint::black_box;
use std::sync::{Arc, Barrier};
use std::thread;
use std::time::Duration;

use iai_callgrind::{
    Callgrind, EventKind, LibraryBenchmarkConfig, library_benchmark, library_benchmark_group, main,
};
use lanepool::{Blocking, Builder, Lease, ManualClock, Pinned, Pool};
use lanepool_benches::{CPool, MutexPool, REPEATS, WaitingRing, task_ring};

/// Enough hits for a lane to get its bias.
const WARM_UP: u64 = 10_000;

/// Fails a count that is more than 3 % over `baseline`: the instructions for one operation and its
/// loop, on x86-64 with rustc 1.95.
fn gate(baseline: u64) -> LibraryBenchmarkConfig {
    let mut config = LibraryBenchmarkConfig::default();
    config
        .tool(Callgrind::default().hard_limits([(EventKind::Ir, baseline * REPEATS * 103 / 100)]));
    config
}

fn builder(slots: u32) -> Builder<u64> {
    Pool::builder(|| Ok::<_, Infallible>(0)).max_size(slots)
}

/// A pool with every slot idle in the caller's biased lane, and its acquires so far.
fn warm<M: Blocking>(pool: Pool<u64, M>) -> (Pool<u64, M>, u64) {
    let (slots, mut leases) = (u64::from(pool.stats().max_size), Vec::new());
    (0..2 + WARM_UP / slots).for_each(|_| hold(&pool, &mut leases, slots));
    drop(leases);
    let acquired = pool.stats().acquired;
    (pool, acquired)
}

/// Takes `count` leases, and returns them newest first.
#[inline(always)]
fn hold<'a, M: Blocking>(pool: &'a Pool<u64, M>, leases: &mut Vec<Lease<'a, u64, M>>, count: u64) {
    (0..count).for_each(|_| leases.push(black_box(pool).acquire().expect("open")));
    while let Some(lease) = leases.pop() {
        black_box(*lease);
    }
}

/// A portable pool among `pools` live ones, whose caller's lane is the last of `lanes`.
fn crowded(slots: u32, lanes: usize, pools: usize) -> (Pool<u64>, u64) {
    for _ in 1..pools {
        std::mem::forget(unbiased());
    }
    let pool = Arc::new(builder(slots).portable().expect("valid"));
    let joined = Arc::new(Barrier::new(lanes));
    for _ in 1..lanes {
        let (pool, joined) = (pool.clone(), joined.clone());
        let body = move || {
            drop(pool.acquire());
            drop(pool);
            joined.wait();
            loop {
                thread::park();
            }
        };
        thread::Builder::new().stack_size(128 << 10).spawn(body).expect("a thread");
    }
    joined.wait();
    warm(Arc::into_inner(pool).expect("the threads have let go"))
}

#[inline(always)]
fn hits<M: Blocking>(pool: &Pool<u64, M>) {
    for _ in 0..REPEATS {
        black_box(*black_box(pool).acquire().expect("open"));
    }
}

fn check<M: Blocking>((pool, before): (Pool<u64, M>, u64)) {
    assert_eq!(pool.stats().acquired, before + REPEATS, "the statistics missed a hit");
}

#[library_benchmark(setup = crowded, teardown = check)]
#[bench::with_10_slots(args = (10, 1, 1), config = gate(78))]
#[bench::with_10000_slots(args = (10_000, 1, 1), config = gate(78))]
#[bench::with_1000_lanes(args = (10, 1000, 1), config = gate(78))]
#[bench::with_1000_pools(args = (10, 1, 1000), config = gate(157))]
fn hit_portable(set_up: (Pool<u64>, u64)) -> (Pool<u64>, u64) {
    hits(&set_up.0);
    set_up
}

fn pinned(builder: Builder<u64>) -> (Pool<u64, Pinned>, u64) {
    warm(builder.pinned().expect("valid"))
}

fn checked(builder: Builder<u64>) -> Builder<u64> {
    let builder = builder.max_lifetime(Duration::from_secs(1800));
    builder.validate(|it| *it == 0).reset(|it| *it == 0)
}

#[library_benchmark(setup = pinned, teardown = check)]
#[bench::plain(args = (builder(10)), config = gate(78))]
#[bench::oldest_first(args = (builder(10).oldest_first()), config = gate(165))]
#[bench::with_a_lifetime_and_two_tests(args = (checked(builder(10))), config = gate(206))]
fn hit_pinned(set_up: (Pool<u64, Pinned>, u64)) -> (Pool<u64, Pinned>, u64) {
    hits(&set_up.0);
    set_up
}

fn unbiased() -> (Pool<u64>, u64) {
    let pool = builder(1).portable().expect("valid");
    drop(pool.acquire());
    (pool, 1)
}

#[library_benchmark(config = gate(140), setup = unbiased, teardown = check)]
fn hit_before_the_lane_is_biased(set_up: (Pool<u64>, u64)) -> (Pool<u64>, u64) {
    hits(&set_up.0);
    set_up
}

type Holding = (&'static Pool<u64>, Vec<Lease<'static, u64>>, u64);

fn holding(count: u32) -> Holding {
    let pool = Box::leak(Box::new(warm(builder(count).portable().expect("valid")).0));
    (pool, Vec::with_capacity(count as usize), count.into())
}

#[library_benchmark(setup = holding)]
#[bench::among_32_at_once(args = (32), config = gate(97))]
#[bench::among_1000_at_once(args = (1000), config = gate(96))]
fn lease((pool, mut leases, count): Holding) -> Holding {
    (0..REPEATS)
        .step_by(count as usize)
        .for_each(|at| hold(pool, &mut leases, count.min(REPEATS - at)));
    (pool, leases, count)
}

fn mutex_pool() -> MutexPool<u64> {
    let pool = MutexPool::new(10, || 0);
    drop(pool.acquire());
    pool
}

#[library_benchmark(setup = mutex_pool)]
fn hit_in_the_mutex_pool(pool: MutexPool<u64>) -> MutexPool<u64> {
    for _ in 0..REPEATS {
        black_box(*black_box(&pool).acquire());
    }
    pool
}

fn in_c(is_checked: bool) -> CPool {
    let pool = CPool::new(is_checked);
    (0..WARM_UP).for_each(|_| pool.hit());
    pool
}

#[library_benchmark(setup = in_c)]
#[bench::plain(args = (false), config = gate(117))]
#[bench::with_a_lifetime_and_two_tests(args = (true), config = gate(314))]
fn hit_through_the_shared_library(pool: CPool) {
    for _ in 0..REPEATS {
        pool.hit();
    }
}

#[library_benchmark(setup = WaitingRing::new)]
#[bench::with_10_waiters(args = (10), config = gate(1138))]
#[bench::with_1000_waiters(args = (1000), config = gate(1137))]
fn hand_over(mut ring: WaitingRing) -> WaitingRing {
    for _ in 0..REPEATS {
        ring.hand_over();
    }
    ring
}

/// One pair of a task's among 1,000 that wait.
fn among_tasks(barges: bool) -> Box<dyn FnMut()> {
    let builder = match barges {
        // With a real clock the maintenance thread would serve the oldest waiter now and then.
        true => builder(1).clock(&ManualClock::default()),
        false => builder(1).patience(Duration::ZERO),
    };
    let mut ring = task_ring(builder.portable().expect("valid"), 1000);
    let mut pair = move || if barges { ring.barge() } else { ring.hand_over() };
    (0..REPEATS).for_each(|_| pair());
    Box::new(pair)
}

#[library_benchmark(setup = among_tasks)]
#[bench::handed_over(args = (false), config = gate(1919))]
#[bench::barging(args = (true), config = gate(720))]
fn task_among_1000(mut pair: Box<dyn FnMut()>) -> Box<dyn FnMut()> {
    (0..REPEATS).for_each(|_| pair());
    pair
}

library_benchmark_group!(
    name = counts;
    benchmarks = hit_portable, hit_pinned, hit_before_the_lane_is_biased, lease,
        hit_in_the_mutex_pool, hit_through_the_shared_library, hand_over, task_among_1000
);
main!(
    config = LibraryBenchmarkConfig::default().valgrind_args(["--max-threads=1100"]);
    library_benchmark_groups = counts
);
