//! A large result over TLS, with and without the pool under the driver.

use std::time::Duration;

use anyhow::{Result, bail};

use crate::foreign::Process;
use crate::peers::Peer;
use crate::run::{Sample, Transfer};

/// Each turn is a new process, so that its peak memory is its own.
pub fn run(peer: Peer, driver: &str, megabytes: u64) -> Result<Sample> {
    let is_pooled = peer == Peer::AutoPool;
    let mut process = Process::start(if is_pooled { "PERF_POOLED" } else { "PERF_UNPOOLED" })?;
    process.send(&format!("{driver} {megabytes}\n"))?;
    let [elapsed, cpu, peak_before, peak] = process.numbers()?[..] else {
        bail!("it did not answer with four numbers");
    };
    Ok(Sample {
        elapsed: Duration::from_nanos(elapsed),
        served: vec![megabytes],
        transfer: Some(Transfer { cpu: Duration::from_nanos(cpu), peak_before, peak }),
        ..Sample::default()
    })
}
