//! The benchmarks' baseline. Testing it in its own crate would build both benchmark harnesses.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use lanepool_benches::MutexPool;

#[test]
fn threads_share_at_most_max_size_resources() {
    let pool = MutexPool::new(2, || 0_u32);
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                for _ in 0..1000 {
                    let mut uses = pool.acquire();
                    thread::yield_now();
                    *uses += 1;
                }
            });
        }
    });

    // A third resource would hold some of the uses.
    let (first, second) = (pool.acquire(), pool.acquire());
    assert_eq!(*first + *second, 8000);
}

#[test]
fn a_panic_in_create_returns_its_permit() {
    let failed = AtomicBool::new(false);
    let pool = MutexPool::new(1, move || assert!(failed.swap(true, Relaxed)));
    assert!(catch_unwind(AssertUnwindSafe(|| drop(pool.acquire()))).is_err());
    // It would wait for ever for a permit that was lost.
    drop(pool.acquire());
}
