//! Fibers whose queries may overlap, on one `Lanepool\PDO`.

use std::time::Duration;

use anyhow::{Result, bail};

use crate::foreign::Process;
use crate::peers::Peer;
use crate::run::Sample;
use crate::workload::Workload;

/// Threads are fibers, slots are connections, and the workload's time is that of one query.
pub fn run(peer: Peer, work: &Workload, driver: &str, has_tls: bool) -> Result<Sample> {
    let mut process = Process::start("PERF_OVERLAP")?;
    let [has_tls, suspends] = [has_tls, peer != Peer::BlockingPdo].map(u8::from);
    let (fibers, connections, seconds) = (work.threads, work.slots, work.time.as_secs_f64());
    process.send(&format!("{driver} {has_tls} {suspends} {fibers} {connections} {seconds}\n"))?;
    let [elapsed, longest_gap] = process.numbers()?[..] else {
        bail!("it did not answer with two numbers");
    };
    Ok(Sample {
        elapsed: Duration::from_nanos(elapsed),
        served: vec![fibers as u64],
        longest_gap: Some(Duration::from_nanos(longest_gap)),
        ..Sample::default()
    })
}
