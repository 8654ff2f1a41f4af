//! Load on the php-fpm sites that `peers/sites.php` starts.

use std::collections::HashSet;
use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use crate::fastcgi;
use crate::foreign::Process;
use crate::peers::Peer;
use crate::run::{Requests, Sample, on_schedule, on_threads};
use crate::workload::{FPM_OUTSIDE, Traffic, Workload};

/// A site warms up until a step passes without a new connection. One that revokes never does.
const WARM_UP_STEP: Duration = Duration::from_millis(500);
const MOST_WARM_UP_STEPS: u32 = 6;

struct Site {
    socket: String,
    script: String,
    /// The database sessions that have answered so far. A request that meets a new one connected.
    sessions: Mutex<HashSet<String>>,
}

impl Site {
    /// Says whether the request connected.
    fn request(&self, outside: Duration) -> Result<bool> {
        let nonce = fastrand::u32(..1 << 31).to_string();
        let variables = [
            ("REQUEST_METHOD", "GET"),
            ("SCRIPT_FILENAME", &self.script),
            ("NONCE", &nonce),
            ("OUTSIDE_US", &outside.as_micros().to_string()),
        ];
        let body = fastcgi::get(&self.socket, &variables)?;
        match body.split_once(' ') {
            Some((echo, session)) if echo == nonce => {
                Ok(self.sessions.lock().expect("no panic").insert(session.into()))
            }
            _ => bail!("it answered {body:?}"),
        }
    }

    fn load(&self, traffic: Traffic, clients: usize, time: Duration, arrivals: &[u64]) -> Sample {
        let outside = if traffic == Traffic::Outside { FPM_OUTSIDE } else { Duration::ZERO };
        let (failed, connected) = (AtomicU64::new(0), AtomicU64::new(0));
        let request = |since: Instant, waits: &mut Vec<u64>| match self.request(outside) {
            Ok(is_new) => {
                waits.push(since.elapsed().as_nanos() as u64);
                connected.fetch_add(is_new.into(), Relaxed);
            }
            Err(error) if failed.fetch_add(1, Relaxed) == 0 => {
                eprintln!("\n{}: {error:#}", self.socket);
            }
            Err(_) => {}
        };
        let sample = match traffic {
            Traffic::Light => on_schedule(clients, arrivals, || (), request),
            Traffic::Heavy | Traffic::Outside => on_threads(clients, Some(time), |stop, waits| {
                while !stop.load(Relaxed) {
                    request(Instant::now(), waits);
                }
                waits.len() as u64
            }),
        };
        let requests = Requests { failed: failed.into_inner(), connected: connected.into_inner() };
        Sample { requests: Some(requests), ..sample }
    }
}

/// A site for each set-up and way to prepare. Each starts at its first turn, and stays up.
#[derive(Default)]
pub struct Sites {
    keeper: Option<Process>,
    started: BTreeMap<(Peer, &'static str), Site>,
}

impl Sites {
    pub fn run(
        &mut self,
        peer: Peer,
        work: &Workload,
        (traffic, prepares): (Traffic, &'static str),
        time: Duration,
        arrivals: &[u64],
    ) -> Result<Sample> {
        let site = match self.started.entry((peer, prepares)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let keeper = match &mut self.keeper {
                    Some(keeper) => keeper,
                    none => none.insert(Process::start("PERF_SITES")?),
                };
                entry.insert(start(keeper, peer, prepares, work)?)
            }
        };
        Ok(site.load(traffic, work.threads, time, arrivals))
    }
}

fn start(keeper: &mut Process, peer: Peer, prepares: &str, work: &Workload) -> Result<Site> {
    let (setup, workers) = match peer {
        Peer::Moving => ("moving", work.threads),
        Peer::MovingByTransaction => ("transaction", work.threads),
        Peer::MovingOverTls => ("tls", work.threads),
        Peer::PgBouncer => ("pgbouncer", work.threads),
        Peer::FewWorkers => ("persistent", work.slots as usize),
        _ => bail!("it does not run under FPM"),
    };
    keeper.send(&format!("{setup} {prepares} {workers} {}\n", work.slots))?;
    let line = keeper.line()?;
    let (socket, script) = line.trim().split_once(' ').context("no socket and script")?;
    let site = Site { socket: socket.into(), script: script.into(), sessions: Mutex::default() };
    for _ in 0..MOST_WARM_UP_STEPS {
        let step = site.load(Traffic::Heavy, work.threads, WARM_UP_STEP, &[]);
        let Requests { failed, connected } = step.requests.expect("a load counts them");
        ensure!(failed == 0, "{failed} requests failed while it warmed up");
        if connected == 0 {
            break;
        }
    }
    Ok(site)
}
