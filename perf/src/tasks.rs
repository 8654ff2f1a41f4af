//! Many tokio tasks on few threads.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use tokio::runtime::Handle;
use tokio::sync::Barrier;
use tokio::task::yield_now;

use crate::peers::{self, Peer};
use crate::run::Sample;
use crate::workload::Workload;

const THREADS: usize = 2;

/// Each task yields once a pair: while it holds its lease, as a query would, or after it.
macro_rules! run {
    ($runtime:expr, $work:expr, $time:expr, $holding:expr, $pool:expr, $acquire:ident) => {{
        let (shared, holding) =
            (Arc::new(($pool, AtomicBool::new(false), Barrier::new($work.threads + 1))), $holding);
        let task = |_| {
            let shared = shared.clone();
            $runtime.spawn(async move {
                let mut pairs = 0;
                shared.2.wait().await;
                while !shared.1.load(Relaxed) {
                    let lease = shared.0.$acquire().await.expect("a lease");
                    let _held = holding.then_some(lease);
                    yield_now().await;
                    pairs += 1;
                }
                pairs
            })
        };
        let tasks: Vec<_> = (0..$work.threads).map(task).collect();
        $runtime.block_on(shared.2.wait());
        let start = Instant::now();
        std::thread::sleep($time);
        shared.1.store(true, Relaxed);
        let served =
            tasks.into_iter().map(|task| $runtime.block_on(task)).collect::<Result<_, _>>()?;
        Sample { elapsed: start.elapsed(), served, ..Sample::default() }
    }};
}

/// Leaves the loop with only its yield.
struct NoPool;

impl NoPool {
    async fn get(&self) -> Option<()> {
        Some(())
    }
}

pub fn run(peer: Peer, work: &Workload, time: Duration, holding: bool) -> Result<Sample> {
    let runtime = peers::runtime(THREADS);
    let handle: Handle = runtime.handle().clone();
    Ok(match peer {
        Peer::Portable => {
            let builder = lanepool::Pool::builder_async(|| async { Ok::<_, Infallible>(0u64) });
            run!(handle, work, time, holding, builder.max_size(work.slots).build()?, acquire_async)
        }
        Peer::Deadpool => run!(handle, work, time, holding, peers::deadpool(work), get),
        Peer::Bb8 => {
            let bb8 = peers::bb8(work, runtime);
            run!(handle, work, time, holding, bb8.0.clone(), get)
        }
        Peer::NoPool => run!(handle, work, time, holding, NoPool, get),
        _ => bail!("{} has no futures", peer.name()),
    })
}
