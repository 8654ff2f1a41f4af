//! The cost of passing a slot to the oldest of many waiters.

use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use lanepool::Pool;
use lanepool_benches::WaitingRing;

use crate::run::Sample;

/// Real threads, each of which queues again after its turn. Timed only once they all wait.
pub fn between_threads(threads: usize, time: Duration) -> Sample {
    let builder = Pool::builder(|| Ok::<_, Infallible>(())).max_size(1);
    let pool = builder.patience(Duration::ZERO).portable().expect("a valid config");
    let (stop, first) = (AtomicBool::new(false), pool.acquire());
    thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                while !stop.load(Relaxed) {
                    drop(pool.acquire());
                }
            });
        }
        while (pool.stats().waiting as usize) < threads {
            thread::sleep(Duration::from_millis(1));
        }
        let start = Instant::now();
        drop(first);
        thread::sleep(time);
        // Only acquires that queued count, so a lucky hit cannot flatter the figure.
        let (served, elapsed) = (vec![pool.stats().waits], start.elapsed());
        stop.store(true, Relaxed);
        Sample { elapsed, served, ..Sample::default() }
    })
}

pub fn on_one_thread(callers: usize, time: Duration) -> Sample {
    let mut ring = WaitingRing::new(callers - 1);
    let (start, mut count) = (Instant::now(), 0);
    while start.elapsed() < time {
        (0..1000).for_each(|_| ring.hand_over());
        count += 1000;
    }
    Sample { elapsed: start.elapsed(), served: vec![count], ..Sample::default() }
}
