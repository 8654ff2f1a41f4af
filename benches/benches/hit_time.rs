//! The time of a hit, which is one acquire and its release, beside the mutex pool's.

use std::convert::Infallible;
use std::hint::black_box;
use std::time::Duration;

use criterion::Criterion;
use lanepool::Pool;
use lanepool_benches::MutexPool;

/// Times `hit`, and returns how often it ran: never, if a filter left it out.
fn time(criterion: &mut Criterion, name: &str, hit: impl Fn()) -> u64 {
    let mut hits = 0;
    criterion.bench_function(name, |bencher| {
        bencher.iter_custom(|count| {
            hits += count;
            let start = std::time::Instant::now();
            for _ in 0..count {
                hit();
            }
            start.elapsed()
        });
    });
    hits
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let builder = || {
        Pool::builder(|| Ok::<_, Infallible>(0_u64))
            .max_size(32)
            .idle_timeout(Some(Duration::from_secs(300)))
    };

    let pool = builder().pinned().expect("a valid config");
    let hits = time(&mut criterion, "hit/pinned", || {
        black_box(*black_box(&pool).acquire().expect("an open pool"));
    });
    assert_eq!(pool.stats().acquired, hits, "metrics missed a pinned hit");

    let pool = builder().portable().expect("a valid config");
    let hits = time(&mut criterion, "hit/portable", || {
        black_box(*black_box(&pool).acquire().expect("an open pool"));
    });
    assert_eq!(pool.stats().acquired, hits, "metrics missed a portable hit");

    let pool = MutexPool::new(32, || 0_u64);
    time(&mut criterion, "hit/mutex", || {
        black_box(*black_box(&pool).acquire());
    });

    criterion.final_summary();
}
