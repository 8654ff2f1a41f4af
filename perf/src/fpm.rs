//! Load on the php-fpm sites that `peers/sites.php` starts.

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

/// A site warms up until a step passes without a new connection.
const WARM_UP_STEP: Duration = Duration::from_millis(500);
const MOST_WARM_UP_STEPS: u32 = 6;

/// As in `peers/page.sql` and `peers/page.php`.
const USERS: u32 = 2000;
const QUERIES: usize = 5;

struct Site {
    setup: &'static str,
    socket: String,
    script: String,
    /// The round in which it last warmed up.
    warmed_in: Option<u32>,
}

impl Site {
    fn start(keeper: &mut Process, peer: Peer, work: &Workload) -> Result<Self> {
        let (many, few) = (work.threads, work.slots as usize);
        let (setup, workers) = match peer {
            Peer::AutoPool => ("auto", many),
            Peer::AutoPoolRecycled => ("recycled", many),
            Peer::AutoPoolOnDemand => ("ondemand", many),
            Peer::AutoPoolFewWorkers => ("few", few),
            Peer::HostPdo => ("host", many),
            Peer::HostPdoByTransaction => ("transaction", many),
            Peer::PgBouncer => ("pgbouncer", many),
            Peer::Persistent => ("persistent", few),
            Peer::Unpooled => ("unpooled", few),
            _ => bail!("it does not run under FPM"),
        };
        keeper.send(&format!("start {setup} {workers} {}\n", work.slots))?;
        let line = keeper.line()?;
        let (socket, script) = line.trim().split_once(' ').context("no socket and script")?;
        Ok(Self { setup, socket: socket.into(), script: script.into(), warmed_in: None })
    }

    /// How many sessions the server has begun for this site so far.
    fn sessions(&self, keeper: &mut Process) -> Result<u64> {
        keeper.send(&format!("sessions {}\n", self.setup))?;
        keeper.numbers()?.pop().context("no count of sessions")
    }

    /// Gives the nanoseconds that the page's constructor took.
    fn request(&self, outside: Duration) -> Result<u64> {
        let user = fastrand::u32(..USERS).to_string();
        let variables = [
            ("REQUEST_METHOD", "GET"),
            ("SCRIPT_FILENAME", &self.script),
            ("USER_ID", &user),
            ("OUTSIDE_US", &outside.as_micros().to_string()),
        ];
        let body = fastcgi::get(&self.socket, &variables)?;
        let time = body.strip_suffix(&format!(" {user}").repeat(QUERIES));
        time.and_then(|time| time.parse().ok()).with_context(|| format!("it answered {body:?}"))
    }

    fn load(
        &self,
        keeper: &mut Process,
        traffic: Traffic,
        clients: usize,
        time: Duration,
        arrivals: &[u64],
    ) -> Result<Sample> {
        let outside = if traffic == Traffic::Outside { FPM_OUTSIDE } else { Duration::ZERO };
        let (failed, constructors) = (AtomicU64::new(0), Mutex::new(Vec::new()));
        let request = |since: Instant, waits: &mut Vec<u64>| match self.request(outside) {
            Ok(constructor) => {
                waits.push(since.elapsed().as_nanos() as u64);
                constructors.lock().expect("no panic").push(constructor);
            }
            Err(error) if failed.fetch_add(1, Relaxed) == 0 => {
                eprintln!("\n{}: {error:#}", self.socket);
            }
            Err(_) => {}
        };
        let sessions_before = self.sessions(keeper)?;
        let sample = match traffic {
            Traffic::Light => on_schedule(clients, arrivals, || (), request),
            Traffic::Heavy | Traffic::Outside => on_threads(clients, Some(time), |stop, waits| {
                while !stop.load(Relaxed) {
                    request(Instant::now(), waits);
                }
                waits.len() as u64
            }),
        };
        let requests = Requests {
            failed: failed.into_inner(),
            connected: self.sessions(keeper)? - sessions_before,
            constructors: constructors.into_inner().expect("no panic"),
        };
        Ok(Sample { requests: Some(requests), ..sample })
    }

    fn warm_up(&self, keeper: &mut Process, clients: usize, most_steps: u32) -> Result<()> {
        for _ in 0..most_steps {
            let step = self.load(keeper, Traffic::Heavy, clients, WARM_UP_STEP, &[])?;
            let Requests { failed, connected, .. } = step.requests.expect("a load counts them");
            ensure!(failed == 0, "{failed} requests failed while it warmed up");
            if connected == 0 {
                break;
            }
        }
        Ok(())
    }
}

/// A site for each set-up. Each starts at its first turn, and stays up.
#[derive(Default)]
pub struct Sites {
    keeper: Option<Process>,
    started: BTreeMap<Peer, Site>,
}

impl Sites {
    pub fn run(
        &mut self,
        peer: Peer,
        work: &Workload,
        traffic: Traffic,
        round: u32,
        time: Duration,
        arrivals: &[u64],
    ) -> Result<Sample> {
        let keeper = match &mut self.keeper {
            Some(keeper) => keeper,
            none => none.insert(Process::start("PERF_SITES")?),
        };
        let site = match self.started.entry(peer) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Site::start(keeper, peer, work)?),
        };
        // Between rounds an on-demand site loses every worker, and so every connection.
        if site.warmed_in.is_none_or(|last| last != round && peer == Peer::AutoPoolOnDemand) {
            let most_steps = if peer == Peer::Unpooled { 1 } else { MOST_WARM_UP_STEPS };
            site.warm_up(keeper, work.threads, most_steps)?;
            site.warmed_in = Some(round);
        }
        site.load(keeper, traffic, work.threads, time, arrivals)
    }
}
