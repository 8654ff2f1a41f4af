//! The instructions in 1,000 warm hits, beside the mutex pool's.
//!
//! Each function hands its pool back, so that neither making nor dropping it is counted.

#![allow(missing_docs, reason = "iai-callgrind's macros make public items")]

use std::convert::Infallible;
use std::hint::black_box;

use iai_callgrind::{library_benchmark, library_benchmark_group, main};
use lanepool::{Pinned, Pool, Portable};
use lanepool_benches::MutexPool;

/// Enough to drown the few instructions of the harness.
const HITS: u64 = 1000;

fn warm_pinned() -> Pool<u64, Pinned> {
    let builder = Pool::builder(|| Ok::<_, Infallible>(0_u64)).max_size(32);
    let pool = builder.pinned().expect("a valid config");
    drop(pool.acquire().expect("an open pool"));
    pool
}

fn warm_portable() -> Pool<u64, Portable> {
    let builder = Pool::builder(|| Ok::<_, Infallible>(0_u64)).max_size(32);
    let pool = builder.portable().expect("a valid config");
    drop(pool.acquire().expect("an open pool"));
    pool
}

fn warm_mutex() -> MutexPool<u64> {
    let pool = MutexPool::new(32, || 0_u64);
    drop(pool.acquire());
    pool
}

#[expect(clippy::needless_pass_by_value, reason = "a teardown owns its input")]
fn check_pinned(pool: Pool<u64, Pinned>) {
    assert_eq!(pool.stats().acquired, 1 + HITS, "metrics missed a hit");
}

#[expect(clippy::needless_pass_by_value, reason = "a teardown owns its input")]
fn check_portable(pool: Pool<u64, Portable>) {
    assert_eq!(pool.stats().acquired, 1 + HITS, "metrics missed a hit");
}

#[library_benchmark(setup = warm_pinned, teardown = check_pinned)]
fn pinned(pool: Pool<u64, Pinned>) -> Pool<u64, Pinned> {
    for _ in 0..HITS {
        black_box(*black_box(&pool).acquire().expect("an open pool"));
    }
    pool
}

#[library_benchmark(setup = warm_portable, teardown = check_portable)]
fn portable(pool: Pool<u64, Portable>) -> Pool<u64, Portable> {
    for _ in 0..HITS {
        black_box(*black_box(&pool).acquire().expect("an open pool"));
    }
    pool
}

#[library_benchmark(setup = warm_mutex)]
fn mutex(pool: MutexPool<u64>) -> MutexPool<u64> {
    for _ in 0..HITS {
        black_box(*black_box(&pool).acquire());
    }
    pool
}

library_benchmark_group!(name = thousand_hits; benchmarks = pinned, portable, mutex);
main!(library_benchmark_groups = thousand_hits);
