//! Starts and kills the workers, and makes the checks that need a view of them all.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, PipeWriter};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use lanepool::{BoxError, Pool, Scope};

use crate::footprint::{self, Footprint};
use crate::{HOST_CAP, HOST_NAME, WATCHDOG};

/// Each survivor plays this many, however slow the machine, so that its size has settled.
const LEAST_ROUNDS: usize = 40;

struct Worker {
    language: &'static str,
    is_victim: bool,
    process: Child,
    rested: Instant,
    sizes: Vec<Footprint>,
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[derive(Debug, Default)]
struct Totals {
    rounds: usize,
    leases: usize,
    host_resources: usize,
    most_at_once: u32,
    moves: usize,
    forks: usize,
    kills: usize,
}

struct Supervisor<'a> {
    rng: Rng,
    folder: &'a Path,
    php: &'a [String],
    workers: Vec<Worker>,
    /// The host pool's resources, by process. One leaves before it is killed, so the sum is never
    /// too high.
    held: HashMap<u32, u32>,
    totals: Totals,
}

pub fn run(duration: Duration, seed: u32, php: &[String]) -> Result<(), BoxError> {
    let temporary = tempfile::tempdir()?;
    let folder = &temporary.path().join("pools");
    let (reader, pipe) = io::pipe()?;
    let (sender, lines) = mpsc::sync_channel(1024);
    let mut read = BufReader::new(reader).split(b'\n').map_while(Result::ok);
    thread::spawn(move || read.try_for_each(|it| sender.send(String::from_utf8_lossy(&it).into())));

    let (rng, held, totals) = (Rng::with_seed(seed.into()), HashMap::new(), Totals::default());
    let mut supervisor = Supervisor { rng, folder, php, workers: Vec::new(), held, totals };
    for language in ["Rust"].into_iter().chain(php.first().map(|_| "PHP")) {
        supervisor.start(language, false, &pipe)?;
        supervisor.start(language, true, &pipe)?;
    }
    supervisor.watch(duration, &lines, &pipe)?;
    drop(pipe);
    supervisor.finish(&lines)
}

impl Supervisor<'_> {
    fn start(
        &mut self,
        language: &'static str,
        is_victim: bool,
        pipe: &PipeWriter,
    ) -> io::Result<()> {
        let mut command = match language {
            // Not by its path, which a build may replace meanwhile.
            "Rust" => Command::new("/proc/self/exe"),
            _ => Command::new(&self.php[0]),
        };
        let process = command
            .args(if language == "PHP" { &self.php[1..] } else { &[] })
            .arg(if is_victim { "victim" } else { "survivor" })
            .arg(self.rng.u32(..).to_string())
            .arg(self.folder)
            .stdin(Stdio::null())
            .stdout(pipe.try_clone()?)
            .spawn()?;
        self.held.insert(process.id(), 0);
        let (rested, sizes) = (Instant::now(), Vec::new());
        self.workers.push(Worker { language, is_victim, process, rested, sizes });
        Ok(())
    }

    fn watch(
        &mut self,
        duration: Duration,
        lines: &Receiver<String>,
        pipe: &PipeWriter,
    ) -> Result<(), BoxError> {
        let (began, mut next_kill) = (Instant::now(), Instant::now());
        let is_done = |it: &Worker| it.is_victim || it.sizes.len() >= LEAST_ROUNDS;
        while began.elapsed() < duration || !self.workers.iter().all(is_done) {
            if let Ok(line) = lines.recv_timeout(Duration::from_millis(20)) {
                self.hear(&line)?;
            }
            if Instant::now() >= next_kill {
                self.check_health(lines)?;
                self.replace_a_victim(pipe)?;
                next_kill = Instant::now() + Duration::from_millis(self.rng.u64(1..600));
            }
        }
        self.check_health(lines)
    }

    fn hear(&mut self, line: &str) -> Result<(), BoxError> {
        let mut words = line.split(' ');
        let process: u32 = words.next().and_then(|it| it.parse().ok()).ok_or(line)?;
        match words.next() {
            Some("born") => {
                self.held.insert(process, 0);
                self.totals.forks += 1;
            }
            Some("moved") => self.totals.moves += 1,
            Some("dying") => _ = self.held.remove(&process),
            Some("gone") => _ = self.held.entry(process).and_modify(|count| *count -= 1),
            Some("made") => {
                self.held.entry(process).and_modify(|count| *count += 1);
                let count = self.held.values().sum();
                if count > HOST_CAP {
                    return Err(format!("over the host's cap, by process: {:?}", self.held).into());
                }
                self.totals.host_resources += 1;
                self.totals.most_at_once = self.totals.most_at_once.max(count);
            }
            Some("rest") => {
                let numbers: Vec<usize> = words.map(str::parse).collect::<Result<_, _>>()?;
                self.totals.rounds += 1;
                self.totals.leases += numbers[0];
                if let Some(worker) = self.workers.iter_mut().find(|it| it.process.id() == process)
                {
                    worker.rested = Instant::now();
                    worker.sizes.push(numbers[1..].try_into()?);
                }
            }
            _ => return Err(format!("process {line}").into()),
        }
        Ok(())
    }

    fn check_health(&mut self, lines: &Receiver<String>) -> Result<(), BoxError> {
        for worker in &mut self.workers {
            let name = format!("{} worker {}", worker.language, worker.process.id());
            if let Some(status) = worker.process.try_wait()? {
                // Its last words say more.
                lines.try_iter().take(10_000).try_for_each(|it| self.hear(&it))?;
                return Err(format!("{name} ended: {status}").into());
            } else if worker.rested.elapsed() > WATCHDOG {
                let round = worker.sizes.len();
                return Err(format!("{name} is stuck in its round {round}").into());
            }
        }
        Ok(())
    }

    /// Spares one that is slow, so that the watchdog learns whether it is stuck.
    fn replace_a_victim(&mut self, pipe: &PipeWriter) -> io::Result<()> {
        let at = self.rng.usize(..self.workers.len());
        if self.workers[at].is_victim && self.workers[at].rested.elapsed() < Duration::from_secs(3)
        {
            let victim = self.workers.swap_remove(at);
            let language = victim.language;
            self.held.remove(&victim.process.id());
            drop(victim);
            self.totals.kills += 1;
            self.start(language, true, pipe)?;
        }
        Ok(())
    }

    /// Kills every worker in the middle of a round, under a member that must then get all permits.
    fn finish(mut self, lines: &Receiver<String>) -> Result<(), BoxError> {
        let heir = Pool::builder(|| Ok::<_, BoxError>(())).max_size(HOST_CAP);
        let heir = heir.shared(HOST_NAME, Scope::Host).folder(self.folder).portable()?;
        self.held.clear();
        for worker in std::mem::take(&mut self.workers).iter().filter(|it| !it.is_victim) {
            let name = format!("the {} survivor", worker.language);
            let sizes =
                footprint::check_flat(&worker.sizes).map_err(|it| format!("{name} {it}"))?;
            println!("soak: {name}, in {} rounds: {sizes}", worker.sizes.len());
        }
        // The pipe ends with the last fork child.
        loop {
            match lines.recv_timeout(WATCHDOG) {
                Ok(line) => self.hear(&line)?,
                Err(RecvTimeoutError::Timeout) => return Err("a fork child is stuck".into()),
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        let all: Result<Vec<_>, _> =
            (0..HOST_CAP).map(|_| heir.acquire_timeout(WATCHDOG)).collect();
        let _all = all.map_err(|cause| format!("the host's budget is not whole: {cause}"))?;
        if heir.try_acquire().is_ok() {
            return Err("the host's budget has grown".into());
        }
        if self.totals.moves == 0 {
            return Err("no connection has moved".into());
        }
        println!("soak: passed: {:?}", self.totals);
        Ok(())
    }
}
