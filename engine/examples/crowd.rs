//! Measures the CPU time that waiting costs in a budget with many member processes.
//!
//! `cargo run --release --example crowd MEMBERS HOLDERS WAITERS`
//!
//! Every permit is held by a sleeping process. The figures are the CPU time of the last member's
//! join, and the waiters' CPU time together as a share of one core.

use std::thread::sleep;
use std::time::{Duration, Instant};

use lanepool::{Pinned, Pool, Scope};

/// A fork child that runs `body` and then sleeps. Dropping it kills it.
struct Process(libc::pid_t);

impl Process {
    fn start<R>(body: impl FnOnce() -> R) -> Self {
        // SAFETY: Lanepool supports `fork`, and the child never returns from here.
        let pid = unsafe { libc::fork() };
        assert!(pid >= 0, "fork failed");
        if pid == 0 {
            let _kept = body();
            sleep(Duration::from_secs(600));
            std::process::abort();
        }
        Self(pid)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // SAFETY: the child has not been waited for, so the id is still its own.
        unsafe {
            libc::kill(self.0, libc::SIGKILL);
            libc::waitpid(self.0, std::ptr::null_mut(), 0);
        }
    }
}

/// Of all the threads of a process. 0 is this process.
fn cpu_time(pid: libc::pid_t) -> Duration {
    let (mut clock, mut time) = (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
    // SAFETY: both pointers are writable.
    unsafe {
        assert_eq!(libc::clock_getcpuclockid(pid, &raw mut clock), 0);
        assert_eq!(libc::clock_gettime(clock, &raw mut time), 0);
    }
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

fn main() {
    let numbers: Vec<u32> = std::env::args().skip(1).filter_map(|it| it.parse().ok()).collect();
    let [members, holders, waiters] = numbers[..] else { panic!("MEMBERS HOLDERS WAITERS") };
    let folder = tempfile::tempdir_in("/dev/shm").unwrap();
    let path = folder.path().join("pools");
    let join = || -> Pool<(), Pinned> {
        let builder = Pool::builder(|| Ok::<_, std::io::Error>(())).max_size(holders);
        builder.shared("crowd", Scope::Host).folder(&path).pinned().unwrap()
    };
    let start = |count: u32, acquires: bool| -> Vec<Process> {
        let member = || {
            let pool = join();
            std::mem::forget(acquires.then(|| pool.acquire().unwrap()));
            pool
        };
        (0..count).map(|_| Process::start(member)).collect()
    };
    let _sleepers = (start(holders, true), start(members.saturating_sub(holders + waiters), false));
    sleep(Duration::from_secs(1));

    let before = cpu_time(0);
    let pool = join();
    let joining = cpu_time(0) - before;
    while pool.stats().in_use < holders {
        sleep(Duration::from_millis(100));
    }
    let waiting = start(waiters, true);
    while pool.stats().waiting < waiters || pool.snapshot().members <= members {
        sleep(Duration::from_millis(100));
    }

    let total = || waiting.iter().map(|it| cpu_time(it.0)).sum::<Duration>();
    let (before, since) = (total(), Instant::now());
    sleep(Duration::from_secs(4));
    let share = 100.0 * (total() - before).div_duration_f64(since.elapsed());
    println!("a join takes {joining:.2?}, and waiting takes {share:.2} % of a core");
}
