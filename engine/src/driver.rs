//! The driver for pools with callbacks: it does the core's steps on the calling thread.
//!
//! [`Pool`](crate::Pool) and the callback form of the C ABI are both thin layers over it.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use crate::raw::{self, Core, Lease, Op, Refusal, Reply, Resource, Returned, Step, Wait, worker};
use crate::{BoxError, Error};

/// A pool's callbacks.
pub trait Hooks: Send + Sync {
    /// Makes a resource.
    fn create(&self) -> Result<Resource, BoxError>;

    /// Destroys a resource.
    ///
    /// # Safety
    /// `resource` came from [`create`](Self::create), and nobody uses it now or later. In a pinned
    /// pool, this thread made it.
    unsafe fn destroy(&self, resource: Resource);

    /// Whether a thread that exits destroys the pinned resources that it still has on lease.
    /// Their permits are refunded either way.
    fn destroys_forgotten_leases(&self) -> bool;
}

/// Why a driven operation failed: the core's reason, and the factory's error if there is one.
#[derive(Debug)]
pub struct Failure(pub Refusal, pub Option<BoxError>);

impl Failure {
    pub(crate) fn into_error(self, core: &Core) -> Error {
        Error::new(core, self.0, self.1)
    }
}

/// An operation that is aborted if a callback unwinds past it.
struct Running<'a> {
    core: &'a Core,
    op: Op,
    /// Chores may end this thread's lane, and with it the last hold on a pool that was dismissed.
    keep_alive: Option<Arc<Core>>,
}

impl<'a> Running<'a> {
    fn new(core: &'a Core, op: Op) -> Self {
        Self { core, op, keep_alive: None }
    }

    /// Does steps until there is a result.
    fn finish(&mut self, mut step: Step) -> Result<Option<Lease>, Failure> {
        let hooks = self.core.hooks.as_deref().expect("a driven pool has hooks");
        let mut cause = None;
        loop {
            let reply = match step {
                Step::Leased(lease) => return Ok(Some(lease)),
                Step::Done => return Ok(None),
                Step::Failed(refusal) => return Err(Failure(refusal, cause)),
                Step::Wait => {
                    // SAFETY: the operation was begun on this pool.
                    step = unsafe { self.core.park(&mut self.op, None) };
                    continue;
                }
                Step::Create => hooks.create().map_or_else(
                    |error| {
                        cause = Some(error);
                        Reply::Failed
                    },
                    Reply::Made,
                ),
                Step::Destroy(resource) => {
                    // SAFETY: the core gives each resource out for this once, on a thread that
                    // may use it.
                    contain(|| unsafe { hooks.destroy(resource) });
                    Reply::Done
                }
                Step::Chores => {
                    self.keep_alive = Some(self.core.share());
                    run_chores();
                    Reply::Done
                }
            };
            // SAFETY: the operation was begun on this pool.
            step = unsafe { self.core.resume(&mut self.op, reply) };
        }
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        if self.op.is_pending() {
            // SAFETY: the operation was begun on this pool.
            let step = unsafe { self.core.abort(&mut self.op) };
            let _ = self.finish(step);
            run_chores();
        }
    }
}

/// Stops a panic in a callback that may be running for somebody else, or during another panic.
/// The panic hook has reported it.
fn contain<R>(callback: impl FnOnce() -> R) -> Option<R> {
    panic::catch_unwind(AssertUnwindSafe(callback)).ok()
}

/// Leases a resource, after [`Core::acquire_hit`] has missed.
///
/// # Panics
/// If the pool has no hooks, or its factory panics.
pub fn acquire(core: &Core, wait: Wait) -> Result<Lease, Failure> {
    let mut running = Running::new(core, Op::default());
    let step = core.acquire(&mut running.op, wait);
    let result = running.finish(step);
    // A waiter that passed a grant on may have left itself a slot to destroy.
    if result.is_err() {
        run_chores();
    }
    result.map(|lease| lease.expect("an acquire ends in a lease"))
}

/// Returns a lease, from where [`Core::release_hit`] left it.
///
/// # Safety
/// `lease` must be from `core`, and the caller must be done with its resource.
#[cold]
pub unsafe fn release(core: &Core, lease: Lease, hit: Returned) -> Result<(), Refusal> {
    // SAFETY: passed on from the caller.
    end_lease(core, |op| unsafe { core.release(op, lease, hit) })
}

/// Destroys a leased resource, and frees its permit.
///
/// # Safety
/// As for [`release`].
pub unsafe fn discard(core: &Core, lease: Lease) -> Result<(), Refusal> {
    // SAFETY: passed on from the caller.
    end_lease(core, |op| unsafe { core.discard(op, lease) })
}

fn end_lease(core: &Core, begin: impl FnOnce(&mut Op) -> Step) -> Result<(), Refusal> {
    let mut running = Running::new(core, Op::default());
    let step = begin(&mut running.op);
    running.finish(step).map_err(|failure| failure.0)?;
    drop(running);
    // Last, since another thread may dismiss the pool as soon as the lease is back.
    run_chores();
    Ok(())
}

/// Does the calling thread's chores in every pool that has hooks, and says if there were any.
#[inline]
pub fn run_chores() -> bool {
    #[cold]
    fn run() {
        let mut op = Op::default();
        while let Some((core, step)) = raw::next_chore(&mut op, true) {
            contain(|| Running::new(&core, op).finish(step));
        }
    }
    let any = raw::has_chores(true);
    if any {
        run();
    }
    any
}

/// Does for `core` what the calling thread's exit would.
pub fn leave(core: &Core) {
    let hooks = core.hooks.as_deref();
    let and_leases = hooks.is_none_or(Hooks::destroys_forgotten_leases);
    let do_chores = || {
        let (mut op, mut any) = (Op::default(), false);
        while let Some(step) = hooks.and_then(|_| core.next_chore(&mut op)) {
            contain(|| Running::new(core, op).finish(step));
            any = true;
        }
        any
    };
    // Idle slots first, and again after any destructor: it may return a lease that it held.
    for and_leases in [false, and_leases] {
        core.retire_own(and_leases);
        while do_chores() {
            core.retire_own(and_leases);
        }
    }
    while !worker::leave(core) {
        do_chores();
    }
}

/// Runs as a thread that has used a pool exits.
pub(crate) fn worker_exit() {
    while let Some(core) = worker::any_pool() {
        leave(&core);
    }
    worker::end();
}
