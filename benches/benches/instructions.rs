//! Instruction counts, which are the gate against slowdowns. Time never is.
//!
//! Each function hands its set-up back, so that neither making nor dropping that is counted.

#![allow(missing_docs, reason = "iai-callgrind's macros make public items")]

use std::convert::Infallible;
use std::ffi::c_void;
use std::hint::black_box;
use std::sync::{Arc, Barrier};
use std::thread;

use iai_callgrind::{
    Callgrind, EventKind, LibraryBenchmarkConfig, library_benchmark, library_benchmark_group, main,
};
use lanepool::{Builder, Pinned, Pool};
use lanepool_benches::{MutexPool, REPEATS, WaitingRing};
use libloading::Library;

// The baselines: instructions for one operation and its loop, on x86-64 with rustc 1.95.
/// Eight of these are the test for a panic as the lease is dropped.
const RUST_HIT: u64 = 87;
const C_HIT: u64 = 127;
const HAND_OVER: u64 = 2312;

/// Fails a count that is more than 3 % over `baseline`.
fn gate(baseline: u64) -> LibraryBenchmarkConfig {
    let mut config = LibraryBenchmarkConfig::default();
    config
        .tool(Callgrind::default().hard_limits([(EventKind::Ir, baseline * REPEATS * 103 / 100)]));
    config
}

fn builder(slots: u32) -> Builder<u64> {
    Pool::builder(|| Ok::<_, Infallible>(0)).max_size(slots)
}

/// A pool with every slot idle in the caller's lane, and its acquires so far.
fn warm<M: lanepool::Blocking>(pool: Pool<u64, M>) -> (Pool<u64, M>, u64) {
    drop((0..pool.stats().max_size).map(|_| pool.acquire().expect("open")).collect::<Vec<_>>());
    drop(pool.acquire());
    let acquired = pool.stats().acquired;
    (pool, acquired)
}

/// A portable pool among `pools` live ones, whose caller's lane is the last of `lanes`.
fn crowded(slots: u32, lanes: usize, pools: usize) -> (Pool<u64>, u64) {
    for _ in 1..pools {
        std::mem::forget(warm(builder(1).portable().expect("valid")));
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
fn hits<M: lanepool::Blocking>(pool: &Pool<u64, M>) {
    for _ in 0..REPEATS {
        black_box(*black_box(pool).acquire().expect("open"));
    }
}

fn check<M: lanepool::Blocking>((pool, before): (Pool<u64, M>, u64)) {
    assert_eq!(pool.stats().acquired, before + REPEATS, "the statistics missed a hit");
}

#[library_benchmark(config = gate(RUST_HIT), setup = crowded, teardown = check)]
#[bench::with_10_slots(10, 1, 1)]
#[bench::with_10000_slots(10_000, 1, 1)]
#[bench::with_1000_lanes(10, 1000, 1)]
#[bench::with_1000_pools(10, 1, 1000)]
fn hit_portable(set_up: (Pool<u64>, u64)) -> (Pool<u64>, u64) {
    hits(&set_up.0);
    set_up
}

fn pinned() -> (Pool<u64, Pinned>, u64) {
    warm(builder(10).pinned().expect("valid"))
}

#[library_benchmark(config = gate(RUST_HIT), setup = pinned, teardown = check)]
fn hit_pinned(set_up: (Pool<u64, Pinned>, u64)) -> (Pool<u64, Pinned>, u64) {
    hits(&set_up.0);
    set_up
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

type Call = unsafe extern "C" fn(*mut c_void, *mut [u64; 5]) -> i32;

/// A pool in `liblanepool.so`.
#[derive(Clone, Copy)]
struct InC {
    pool: *mut c_void,
    acquire: Call,
    release: Call,
}

impl InC {
    fn new() -> Self {
        extern "C" fn create(_: *mut c_void, _: *mut *mut c_void) -> i32 {
            0
        }
        // The first release's `lp_config`, word by word: size, `max_size`, the defaults, `create`.
        let config = [64 | 32 << 32, 300_000, 1000, 0, 0, create as *const () as u64, 0, 0];
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/release/liblanepool.so");
        // SAFETY: the library is ours and is never unloaded, and the types are its header's.
        unsafe {
            let library = Box::leak(Box::new(Library::new(path).expect("run `make lib` first")));
            let new: unsafe extern "C" fn(*const [u64; 8], *mut *mut c_void) -> i32 =
                *library.get(b"lp_pool_new").expect("exported");
            let mut pool = std::ptr::null_mut();
            assert_eq!(new(&raw const config, &raw mut pool), 0);
            let call = |name| *library.get::<Call>(name).expect("exported");
            let this = Self { pool, acquire: call(b"lp_acquire"), release: call(b"lp_release") };
            this.hit();
            this
        }
    }

    #[inline(always)]
    fn hit(self) {
        let mut lease = std::mem::MaybeUninit::uninit();
        // SAFETY: the pool is alive, and the lease is written before it is read.
        unsafe {
            assert!((self.acquire)(self.pool, lease.as_mut_ptr()) == 0);
            assert!((self.release)(self.pool, lease.as_mut_ptr()) == 0);
        }
    }
}

#[library_benchmark(config = gate(C_HIT), setup = InC::new)]
fn hit_through_the_shared_library(pool: InC) {
    for _ in 0..REPEATS {
        pool.hit();
    }
}

#[library_benchmark(setup = WaitingRing::new)]
#[bench::with_10_waiters(args = (10), config = gate(HAND_OVER))]
#[bench::with_1000_waiters(args = (1000), config = gate(3 * HAND_OVER))]
fn hand_over(mut ring: WaitingRing) -> WaitingRing {
    for _ in 0..REPEATS {
        ring.hand_over();
    }
    ring
}

library_benchmark_group!(
    name = counts;
    benchmarks = hit_portable, hit_pinned, hit_in_the_mutex_pool, hit_through_the_shared_library,
        hand_over
);
main!(
    config = LibraryBenchmarkConfig::default().valgrind_args(["--max-threads=1100"]);
    library_benchmark_groups = counts
);
