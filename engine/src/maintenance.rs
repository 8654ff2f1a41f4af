//! The process's one maintenance thread. It starts on first need, and sleeps until a pool is due
//! or another process rings.

use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::raw::signal::{DRIVEN_CHORES, Signal, WOKEN};
use crate::raw::{Closing, Core, worker};
use crate::sharing::{Ledger, ledgers};
use crate::sys::{self, NEVER, Nanos, PATROL, SeqCst, Watch};
use crate::{driver, registry};

pub(crate) type Thread = Option<sys::Thread>;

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

/// What the thread sleeps on. It is set before `STARTED`, and never freed. A fork child needs its
/// own, since the bell would ring in both processes.
static SIGNAL: AtomicPtr<Arc<Signal>> = AtomicPtr::new(std::ptr::null_mut());

fn signal() -> &'static Arc<Signal> {
    // SAFETY: it is only asked for once a thread has been started.
    unsafe { &*SIGNAL.load(SeqCst) }
}

/// For a process that others must be able to ring. False if the thread cannot be started.
pub(crate) fn keep_running() -> bool {
    if !cfg!(loom) && !STARTED.load(SeqCst) {
        start();
    }
    STARTED.load(SeqCst)
}

pub(crate) fn wake_if_running() {
    if STARTED.load(SeqCst) {
        signal().raise(WOKEN);
    }
}

/// Makes sure that the thread looks at the pools no later than `due`.
pub(crate) fn wake_by(due: Nanos) {
    // loom models run without the thread.
    if cfg!(loom) || NEXT_LOOK.load(SeqCst) <= due {
        return;
    }
    if STARTED.load(SeqCst) {
        signal().raise(WOKEN);
    } else {
        start();
    }
}

#[cold]
fn start() {
    let mut thread = lock();
    if SIGNAL.load(SeqCst).is_null() {
        SIGNAL.store(Box::into_raw(Box::default()), SeqCst);
    }
    // The caller found no thread, so this one's first look comes after whatever that changed.
    if STARTED.swap(true, SeqCst) {
        return;
    }
    *thread = sys::Thread::start(run);
    // Without a thread the pools still work. Only their timers stand still until the next need.
    if thread.is_none() {
        drop(thread);
        rest();
    }
}

fn run() {
    worker::become_maintenance(signal().clone());
    let (mut closings, mut ledgers, mut watches) = (Vec::new(), Vec::new(), Vec::new());
    loop {
        signal().lower(WOKEN);
        NEXT_LOOK.store(NEVER, SeqCst);
        if STOP.load(SeqCst) {
            ledgers::rest(NEVER);
            return closings.into_iter().for_each(Closing::finish);
        }
        closings.extract_if(.., |closing| closing.is_over()).for_each(Closing::finish);
        let mut next = ledgers::rest(sys::now());
        for core in registry::pools().filter(|core| core.config.clock.is_none()) {
            core.maintain(&mut closings);
            next = next.min(core.due.load(SeqCst));
        }
        NEXT_LOOK.store(next, SeqCst);
        // A callback that parks in a pool lowers WOKEN, so look again after any chore.
        if !driver::run_chores() {
            ledgers::with_doorbells(&mut ledgers);
            sleep(next, &mut closings, &ledgers, &mut watches);
        }
    }
}

/// Sleeps until `until`, the thread's signal, a doorbell, or a closing connection.
fn sleep(
    until: Nanos,
    closings: &mut Vec<Closing>,
    ledgers: &[Arc<Ledger>],
    watches: &mut Vec<Watch>,
) {
    const BITS: u32 = WOKEN | DRIVEN_CHORES;
    watches.clear();
    watches.extend(ledgers.iter().filter_map(|ledger| ledger.doorbell()).map(sys::input));
    watches.extend(closings.iter().map(Closing::descriptor).map(sys::input));
    if watches.is_empty() {
        return signal().park(BITS, until);
    }
    let mut until = closings.iter().map(|closing| closing.deadline).fold(until, Nanos::min);
    let bell_at = watches.len();
    match signal().bell.descriptor() {
        Ok(bell) => watches.push(sys::input(bell)),
        Err(_) => until = until.min(sys::now() + PATROL),
    }
    // A bit goes up before its bell rings, and one that is up already rings nothing.
    if signal().read() & BITS == 0 {
        sys::await_input(watches, until);
    }
    if watches.get(bell_at).is_some_and(|bell| bell.revents != 0) {
        signal().bell.silence();
    }
    let rung = ledgers.iter().zip(&*watches).filter(|(_, watch)| watch.revents != 0);
    rung.for_each(|(ledger, _)| ledger.answer(|it| Core::deliver_to_member(ledger, it, closings)));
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
    *thread = None;
    SIGNAL.store(std::ptr::null_mut(), SeqCst);
    rest();
}

/// Stops the maintenance thread, and waits for it. Call this before unloading the library. The
/// next pool to make a resource starts it again. From a callback on that thread it does nothing.
pub fn shutdown() {
    let thread = lock().take_if(|_| !worker::is_maintenance());
    if let Some(thread) = thread {
        STOP.store(true, SeqCst);
        signal().raise(WOKEN);
        thread.join();
        rest();
    }
}
