//! Seeded chaos across threads, futures, processes and PHP fibers.
//!
//! ```text
//! make soak [DURATION=SECONDS] [SEED=NUMBER]
//! lanepool-soak SECONDS SEED|random [PHP ARGUMENT...]
//! ```
//!
//! A supervisor starts Rust and PHP workers. Each plays rounds: it makes a pool, abuses it, and
//! checks it at rest. A *survivor* takes turns between the host pool that all share, a pool of its
//! own and, in Rust, three that move sockets between them. It must not grow. A *victim* stays in
//! the host pool until it is killed.
//!
//! A seed fixes each worker's choices, but not how the kernel interleaves them.

mod callers;
mod connection;
mod footprint;
mod forking;
mod futures;
mod record;
mod round;
mod supervisor;
mod witness;

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

/// The host pool's name, and the most that any member asks for. `php/Round.php` has them too.
const HOST_NAME: &str = "soak";
const HOST_CAP: u32 = 4;

/// Only a hang takes this long.
const WATCHDOG: Duration = Duration::from_secs(120);

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let seed = |text: &str| match text {
        "random" => Some(fastrand::u32(..)),
        _ => text.parse().ok(),
    };
    if let [role, number, folder] = &arguments[..]
        && matches!(&**role, "survivor" | "victim")
        && let Some(seed) = seed(number)
    {
        round::play_for_ever(role == "victim", seed, Path::new(folder))
    } else if let [seconds, number, php @ ..] = &arguments[..]
        && let (Ok(seconds), Some(seed)) = (seconds.parse(), seed(number))
    {
        println!("soak: {seconds} s, seed {seed}");
        let Err(cause) = supervisor::run(Duration::from_secs(seconds), seed, php) else {
            return ExitCode::SUCCESS;
        };
        eprintln!("soak: FAILED: {cause}\nTo repeat it: make soak DURATION={seconds} SEED={seed}");
        ExitCode::FAILURE
    } else {
        eprintln!("usage: lanepool-soak SECONDS SEED|random [PHP ARGUMENT...]");
        ExitCode::from(2)
    }
}
