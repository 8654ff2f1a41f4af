//! The process's one maintenance thread. It starts on first need, and sleeps until a pool is due.

use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use crate::raw::signal::{DRIVEN_CHORES, Signal, WOKEN};
use crate::raw::worker;
use crate::sys::{self, NEVER, Nanos, SeqCst};
use crate::{driver, registry};

struct Running {
    thread: JoinHandle<()>,
    signal: Arc<Signal>,
    stop: Arc<AtomicBool>,
}

static RUNNING: Mutex<Option<Running>> = Mutex::new(None);

/// When the thread will next look at the pools. It sets this to `NEVER` before it looks, and a
/// pool sets its own `due` before it reads this: one of the two sees the other.
static NEXT_LOOK: AtomicU64 = AtomicU64::new(NEVER);

fn lock() -> MutexGuard<'static, Option<Running>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Makes sure that the thread looks at the pools no later than `due`.
pub(crate) fn wake_by(due: Nanos) {
    if NEXT_LOOK.load(SeqCst) <= due {
        return;
    }
    let mut running = lock();
    match &*running {
        Some(running) => running.signal.raise(WOKEN),
        None => *running = start(),
    }
}

/// Without a thread the pools still work, and only their timers stand still until the next try.
fn start() -> Option<Running> {
    let (signal, stop) = (Arc::<Signal>::default(), Arc::<AtomicBool>::default());
    let body = {
        let (signal, stop) = (signal.clone(), stop.clone());
        move || run(&signal, &stop)
    };
    let builder = thread::Builder::new().name("lanepool".into());
    let thread = sys::with_signals_blocked(|| builder.spawn(body)).ok()?;
    Some(Running { thread, signal, stop })
}

fn run(signal: &Arc<Signal>, stop: &AtomicBool) {
    worker::become_maintenance(signal.clone());
    loop {
        signal.lower(WOKEN);
        NEXT_LOOK.store(NEVER, SeqCst);
        if stop.load(SeqCst) {
            return;
        }
        let mut next = NEVER;
        for core in registry::pools() {
            if core.due.load(SeqCst) <= sys::now() {
                core.maintain();
            }
            next = next.min(core.due.load(SeqCst));
        }
        NEXT_LOOK.store(next, SeqCst);
        // A callback that parks in a pool lowers WOKEN, so look again after any chore.
        if !driver::run_chores() {
            signal.park(WOKEN | DRIVEN_CHORES, next);
        }
    }
}

/// Stops the maintenance thread, and waits for it. Call this before unloading the library. The
/// next pool to make its first resource starts it again.
pub fn shutdown() {
    let Some(running) = lock().take() else { return };
    running.stop.store(true, SeqCst);
    running.signal.raise(WOKEN);
    if running.thread.thread().id() != thread::current().id() {
        let _ = running.thread.join();
    }
    for core in registry::pools() {
        core.due.store(NEVER, SeqCst);
    }
}
