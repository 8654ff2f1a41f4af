//! Leases that one thread acquires and another drops.

use std::hint::{black_box, spin_loop};
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use rtrb::RingBuffer;

use crate::peers::Subject;
use crate::run::{Sample, on_threads};
use crate::workload::Workload;

/// The channel holds half of the slots, so that the threads wait for it and never for the pool.
pub fn run<'a, P: Subject<Lease<'a>: Send>>(
    pool: &'a P,
    work: &Workload,
    time: Duration,
) -> Sample {
    on_threads(1, Some(time), |stop, _| {
        let (mut sender, mut receiver) = RingBuffer::new(work.slots as usize / 2);
        thread::scope(|scope| {
            scope.spawn(move || {
                loop {
                    match receiver.pop() {
                        Ok(lease) => _ = black_box(P::read(&lease)),
                        Err(_) if receiver.is_abandoned() => break,
                        Err(_) => spin_loop(),
                    }
                }
            });
            let mut pairs = 0;
            while !stop.load(Relaxed) {
                if sender.is_full() {
                    spin_loop();
                } else {
                    assert!(sender.push(pool.acquire()).is_ok());
                    pairs += 1;
                }
            }
            drop(sender);
            pairs
        })
    })
}
