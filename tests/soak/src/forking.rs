//! A fork while other threads use the pool.

use lanepool::Pool;

use crate::WATCHDOG;
use crate::callers::{Mode, use_up};
use crate::record::{die, tell};
use crate::witness::{Resource, Witness};

pub fn fork<M: Mode>(pool: &Pool<Resource, M>, witness: &Witness) {
    let inherited = M::acquire(pool, true);
    // SAFETY: the child uses only the pool and the allocator, which both prepare for a fork, and
    // never returns.
    let child = unsafe { libc::fork() };
    assert!(child >= 0, "cannot fork");
    if child == 0 {
        // SAFETY: it takes no pointer.
        unsafe { libc::alarm(WATCHDOG.as_secs() as u32 / 2) };
        tell("born");
        // Unwinding may need a lock that another thread had.
        witness.stop_faults();
        drop(inherited);
        let last = M::acquire(pool, true);
        last.iter().for_each(|lease| lease.work());
        assert!(
            witness.plan.on_host || pool.stats().waiting == 0,
            "a child has inherited a waiter"
        );
        drop(M::acquire(pool, true).inspect(|lease| lease.work()));
        tell("dying");
        die();
    }
    let mut status = 0;
    // SAFETY: `status` is writable.
    assert_eq!(unsafe { libc::waitpid(child, &mut status, 0) }, child);
    assert_eq!(libc::WTERMSIG(status), libc::SIGKILL, "a fork child is stuck, or has crashed");
    use_up(pool, inherited, true);
}
