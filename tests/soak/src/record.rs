//! What workers tell the supervisor. They share one pipe, which puts all their lines in one order.
//!
//! | Line                                  | Says                                             |
//! |---------------------------------------|--------------------------------------------------|
//! | `PID born`, `PID dying`               | a fork child begins, or is about to be killed    |
//! | `PID made`, `PID gone`                | a resource of the host pool                      |
//! | `PID moved`                           | a connection has come to another member          |
//! | `PID rest LEASES HEAP RESIDENT FILES` | a round is over, and the process is of this size |
//! | anything else                         | a failure                                        |

use std::fmt::Display;

/// One write, and no lock that a fork child could inherit.
pub fn tell(what: impl Display) {
    let line = format!("{} {what}", std::process::id()).replace('\n', " ") + "\n";
    // SAFETY: the bytes are valid for their length.
    if unsafe { libc::write(libc::STDOUT_FILENO, line.as_ptr().cast(), line.len()) } < 0 {
        die();
    }
}

/// Ends this process at once, with no clean-up.
pub fn die() -> ! {
    loop {
        // SAFETY: it takes no pointer.
        unsafe { libc::raise(libc::SIGKILL) };
    }
}

/// Makes each panic a failure, also one that the pool would stop. Those that are meant use
/// `resume_unwind`, which runs no hook.
pub fn fail_on_panic() {
    std::panic::set_hook(Box::new(|panic| {
        tell(panic);
        die()
    }));
}
