//! The loops, for pools in this process. `peers/Hikari.java` has the same ones.

use std::hint::black_box;
use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use crate::peers::Subject;
use crate::workload::{Hold, Kind, SLEEP_HOLD, Workload};

/// One pool's turn at one workload.
#[derive(Default)]
pub struct Sample {
    pub elapsed: Duration,
    /// Acquire and release pairs, by thread.
    pub served: Vec<u64>,
    /// Nanoseconds until each lease, where the workload records them.
    pub waits: Vec<u64>,
    /// Under FPM, where a pair is a request that succeeded, and its wait is its whole time.
    pub requests: Option<Requests>,
    /// Of a large result, where a pair is a megabyte.
    pub transfer: Option<Transfer>,
    /// Of a timer beside fibers, where a pair is a query.
    pub longest_gap: Option<Duration>,
}

#[derive(Default)]
pub struct Requests {
    pub failed: u64,
    /// Sessions that the server began.
    pub connected: u64,
    /// Statements that a cache had prepared already.
    pub cache_hits: u64,
    /// Nanoseconds in each request's `new PDO`.
    pub constructors: Vec<u64>,
}

/// What the PHP process used.
pub struct Transfer {
    pub cpu: Duration,
    /// The most bytes that had been resident when it began, and when it ended.
    pub peak_before: u64,
    pub peak: u64,
}

/// Runs `body` on each thread until `time` is up, or until they return if there is no `time`.
pub fn on_threads(
    threads: usize,
    time: Option<Duration>,
    body: impl Fn(&AtomicBool, &mut Vec<u64>) -> u64 + Sync,
) -> Sample {
    let (start, stop) = (Barrier::new(threads + 1), AtomicBool::new(false));
    thread::scope(|scope| {
        let work = || {
            let mut waits = Vec::with_capacity(1 << 12);
            start.wait();
            let began = Instant::now();
            (body(&stop, &mut waits), waits, began, Instant::now())
        };
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        start.wait();
        if let Some(time) = time {
            thread::sleep(time);
            stop.store(true, Relaxed);
        }
        let ends: Vec<_> = workers.into_iter().map(|it| it.join().expect("no panic")).collect();
        let first = ends.iter().map(|end| end.2).min().expect("a thread");
        Sample {
            elapsed: ends.iter().map(|end| end.3).max().expect("a thread") - first,
            served: ends.iter().map(|end| end.0).collect(),
            waits: ends.into_iter().flat_map(|end| end.1).collect(),
            ..Sample::default()
        }
    })
}

/// Takes one more lease for each name, uses them, and returns them newest first.
macro_rules! hit {
    ($pool:ident, $($lease:ident)*) => {{
        $(let $lease = black_box($pool).acquire();)*
        $(black_box(P::read(&$lease));)*
    }};
}

#[inline(never)]
fn hits<P: Subject, const N: usize>(pool: &P, stop: &AtomicBool) -> u64 {
    const BATCH: u64 = 256;
    let (mut pairs, mut leases) = (0, Vec::with_capacity(N));
    while !stop.load(Relaxed) {
        for _ in 0..BATCH {
            match N {
                1 => hit!(pool, a),
                4 => hit!(pool, a b c d),
                _ => {
                    (0..N).for_each(|_| leases.push(black_box(pool).acquire()));
                    while let Some(lease) = leases.pop() {
                        black_box(P::read(&lease));
                    }
                }
            }
        }
        pairs += BATCH * N as u64;
    }
    pairs
}

fn closed<P: Subject>(pool: &P, hold: Hold, stop: &AtomicBool, waits: &mut Vec<u64>) -> u64 {
    let mut pairs = 0;
    while !stop.load(Relaxed) {
        match hold {
            Hold::Spin(time) => {
                let _lease = pool.acquire();
                let start = Instant::now();
                while start.elapsed() < time {}
            }
            Hold::Sleep(time) => serve(pool, Instant::now(), time, waits),
        }
        pairs += 1;
    }
    pairs
}

fn serve<P: Subject>(pool: &P, since: Instant, hold: Duration, waits: &mut Vec<u64>) {
    let _lease = pool.acquire();
    waits.push(since.elapsed().as_nanos() as u64);
    thread::sleep(hold);
}

/// Poisson arrivals at `rate` a second, as nanoseconds from the start.
pub fn arrivals(rate: f64, time: Duration, seed: u64) -> Vec<u64> {
    let (mut random, mut at) = (fastrand::Rng::with_seed(seed), 0.0);
    let next = || {
        at -= (1.0 - random.f64()).ln() / rate;
        (at < time.as_secs_f64()).then_some((at * 1e9) as u64)
    };
    std::iter::from_fn(next).collect()
}

/// A wait counts from the scheduled arrival, so a late start is not forgiven.
pub fn on_schedule<C>(
    threads: usize,
    arrivals: &[u64],
    enter: impl Fn() -> C + Sync,
    serve: impl Fn(Instant, &mut Vec<u64>) + Sync,
) -> Sample {
    let (next, zero) = (AtomicUsize::new(0), Instant::now() + Duration::from_millis(20));
    on_threads(threads, None, |_, waits| {
        let _context = enter();
        while let Some(&at) = arrivals.get(next.fetch_add(1, Relaxed)) {
            let due = zero + Duration::from_nanos(at);
            thread::sleep(due.saturating_duration_since(Instant::now()));
            serve(due, waits);
        }
        waits.len() as u64
    })
}

pub fn run<P: Subject>(pool: &P, work: &Workload, time: Duration, arrivals: &[u64]) -> Sample {
    if let Kind::Open { .. } = work.kind {
        let serve = |due, waits: &mut _| serve(pool, due, SLEEP_HOLD, waits);
        return on_schedule(work.threads, arrivals, || pool.enter(), serve);
    }
    on_threads(work.threads, Some(time), |stop, waits| {
        let _context = pool.enter();
        match work.kind {
            Kind::Hit { leases: 1 } => hits::<P, 1>(pool, stop),
            Kind::Hit { leases: 4 } => hits::<P, 4>(pool, stop),
            Kind::Hit { leases: 32 } => hits::<P, 32>(pool, stop),
            Kind::Hit { leases: 1000 } => hits::<P, 1000>(pool, stop),
            Kind::Closed(hold) => closed(pool, hold, stop, waits),
            _ => unreachable!("{} does not run in this process", work.name),
        }
    })
}
