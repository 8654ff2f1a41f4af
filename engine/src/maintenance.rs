//! The process's one maintenance thread. It starts on first need, and sleeps until a pool is due.

use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use crate::raw::signal::{DRIVEN_CHORES, Signal, WOKEN};
use crate::raw::worker;
use crate::sys::{self, NEVER, Nanos, SeqCst};
use crate::{driver, registry};

pub(crate) type Thread = Option<JoinHandle<()>>;

/// Locked only to start and to stop it.
static THREAD: Mutex<Thread> = Mutex::new(None);
/// True from its start until it has been joined.
static STARTED: AtomicBool = AtomicBool::new(false);
static STOP: AtomicBool = AtomicBool::new(false);

/// When the thread will next look at the pools. It sets this to `NEVER` before it looks, and a
/// pool sets its own `due` before it reads this: one of the two sees the other.
static NEXT_LOOK: AtomicU64 = AtomicU64::new(NEVER);

pub(crate) fn lock() -> MutexGuard<'static, Thread> {
    THREAD.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn signal() -> &'static Arc<Signal> {
    static SIGNAL: LazyLock<Arc<Signal>> = LazyLock::new(Arc::default);
    &SIGNAL
}

/// Makes sure that the thread looks at the pools no later than `due`.
pub(crate) fn wake_by(due: Nanos) {
    // loom models run without the thread.
    if cfg!(loom) || NEXT_LOOK.load(SeqCst) <= due {
    } else if STARTED.load(SeqCst) {
        signal().raise(WOKEN);
    } else {
        start();
    }
}

#[cold]
fn start() {
    let mut thread = lock();
    if STARTED.swap(true, SeqCst) {
        return signal().raise(WOKEN);
    }
    let builder = thread::Builder::new().name("lanepool".into());
    *thread = sys::with_signals_blocked(|| builder.spawn(run)).ok();
    // Without a thread the pools still work. Only their timers stand still until the next need.
    if thread.is_none() {
        rest();
    }
}

fn run() {
    worker::become_maintenance(signal().clone());
    loop {
        signal().lower(WOKEN);
        NEXT_LOOK.store(NEVER, SeqCst);
        if STOP.load(SeqCst) {
            return;
        }
        let mut next = NEVER;
        for core in registry::pools().filter(|core| core.config.clock.is_none()) {
            core.maintain();
            next = next.min(core.due.load(SeqCst));
        }
        NEXT_LOOK.store(next, SeqCst);
        // A callback that parks in a pool lowers WOKEN, so look again after any chore.
        if !driver::run_chores() {
            signal().park(WOKEN | DRIVEN_CHORES, next);
        }
    }
}

/// Notes that there is no thread, so that each pool's next need tries to start one.
fn rest() {
    STOP.store(false, SeqCst);
    NEXT_LOOK.store(NEVER, SeqCst);
    STARTED.store(false, SeqCst);
    for core in registry::pools().filter(|core| core.config.clock.is_none()) {
        core.due.store(NEVER, SeqCst);
        core.nudged_a_task.store(false, SeqCst);
    }
}

/// In a fork child, which has no such thread.
pub(crate) fn forget(thread: &mut Thread) {
    std::mem::forget(thread.take());
    rest();
}

/// Stops the maintenance thread, and waits for it. Call this before unloading the library. The
/// next pool to make a resource starts it again. From a callback on that thread it does nothing.
pub fn shutdown() {
    let thread = lock().take_if(|_| !worker::is_maintenance());
    if let Some(thread) = thread {
        STOP.store(true, SeqCst);
        signal().raise(WOKEN);
        let _ = thread.join();
        rest();
    }
}
