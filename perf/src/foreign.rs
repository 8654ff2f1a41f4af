//! Peers in other languages. Each is a process that stays up, so that it can take its turn.
//!
//! It reads `pool loop threads slots nanoseconds parameter [arrival...]` on one line, and answers
//! with three: the elapsed nanoseconds, the pairs by thread, and the waits.

use std::collections::btree_map::{BTreeMap, Entry};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::peers::Peer;
use crate::run::Sample;
use crate::workload::{Hold, Kind, SLEEP_HOLD, Workload};

pub struct Process(Child, BufReader<ChildStdout>);

impl Process {
    /// Starts the command line in the environment variable `variable`.
    pub fn start(variable: &str) -> Result<Self> {
        let line = std::env::var(variable);
        let line = line.with_context(|| format!("{variable} is not set: run `make bench`"))?;
        let mut command = Command::new("sh");
        command.args(["-c", &format!("exec {line}")]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().with_context(|| format!("cannot start {line}"))?;
        let output = BufReader::new(child.stdout.take().expect("piped"));
        Ok(Self(child, output))
    }

    pub fn send(&mut self, request: &str) -> Result<()> {
        Ok(self.0.stdin.as_mut().expect("piped").write_all(request.as_bytes())?)
    }

    pub fn line(&mut self) -> Result<String> {
        let mut line = String::new();
        ensure!(self.1.read_line(&mut line)? > 0, "it ended without an answer");
        Ok(line)
    }

    pub fn numbers(&mut self) -> Result<Vec<u64>> {
        let line = self.line()?;
        let numbers = line.split_whitespace().map(str::parse).collect::<Result<_, _>>();
        numbers.with_context(|| format!("it answered {line:?}"))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // This closes its input, which ends it.
        let _ = self.0.wait();
    }
}

/// The variable that holds a peer's command line, and the pool's name in that program.
pub fn home_of(peer: Peer) -> Option<(&'static str, &'static str)> {
    Some(match peer {
        Peer::Bag => ("PERF_JAVA", "bag"),
        Peer::Hikari => ("PERF_JAVA", "datasource"),
        Peer::LibPinned => ("PERF_C", "pinned"),
        Peer::LibPortable => ("PERF_C", "portable"),
        Peer::Pthread => ("PERF_C", "pthread"),
        Peer::AprFromC => ("PERF_C", "apr"),
        Peer::Extension => ("PERF_PHP", "extension"),
        Peer::ExtensionNamed => ("PERF_PHP", "process"),
        Peer::ExtensionHost => ("PERF_PHP", "host"),
        Peer::Semaphore => ("PERF_PHP", "semaphore"),
        Peer::AsyncPool => ("PERF_FIBERS", "async"),
        Peer::FifoClass => ("PERF_FIBERS", "fifo"),
        Peer::PooledPdo => ("PERF_PDO", "pooled"),
        Peer::PlainPdo => ("PERF_PDO", "plain"),
        Peer::PhpClass => ("PERF_PHP", "class"),
        _ => return None,
    })
}

/// One process for each pool, so that a JIT compiles the loops for that pool alone. A pool with
/// checks counts as another.
#[derive(Default)]
pub struct Processes(BTreeMap<(Peer, bool), Process>);

impl Processes {
    pub fn run(
        &mut self,
        peer: Peer,
        work: &Workload,
        time: Duration,
        arrivals: &[u64],
    ) -> Result<Sample> {
        let (variable, pool) = home_of(peer).context("not a foreign peer")?;
        let process = match self.0.entry((peer, work.checked)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Process::start(variable)?),
        };
        let (name, parameter) = match work.kind {
            Kind::Hit { leases } => (if work.checked { "checked" } else { "hit" }, leases as u128),
            Kind::Closed(Hold::Spin(hold)) => ("spin", hold.as_nanos()),
            Kind::Closed(Hold::Sleep(hold)) => ("sleep", hold.as_nanos()),
            Kind::Open { .. } => ("open", SLEEP_HOLD.as_nanos()),
            Kind::Foreign(name) => (name, 0),
            _ => bail!("{} runs only in this process", work.name),
        };
        let (threads, slots, time) = (work.threads, work.slots, time.as_nanos());
        let arrivals: String = arrivals.iter().map(|at| format!(" {at}")).collect();
        let request = format!("{pool} {name} {threads} {slots} {time} {parameter}{arrivals}\n");
        process.send(&request)?;
        let elapsed = Duration::from_nanos(*process.numbers()?.first().context("no time")?);
        Ok(Sample {
            elapsed,
            served: process.numbers()?,
            waits: process.numbers()?,
            ..Sample::default()
        })
    }
}
