//! Waking the maintenance thread, and starting it on first need. The thread itself is in `runtime`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64};

use once_cell::race::OnceRef;

use super::parker::{Events, Parker};
use crate::sys::{NEVER, Nanos, SeqCst};

/// What starts the thread. `runtime` installs it, except under loom, whose models have no such
/// thread.
pub(crate) static START: OnceRef<'static, fn()> = OnceRef::new();

/// True from the thread's start until it has been joined.
static IS_RUNNING: AtomicBool = AtomicBool::new(false);

/// When the thread will next read the pools' schedules. The thread stores `NEVER` here and then
/// reads them, while a pool changes its schedule and then reads this. So one of the two sees the
/// other.
static NEXT_ROUND: AtomicU64 = AtomicU64::new(NEVER);

/// What the thread sleeps on. It is set before `IS_RUNNING`, and never freed.
static PARKER: AtomicPtr<Arc<Parker>> = AtomicPtr::new(std::ptr::null_mut());

/// The thread's parker, once a thread has been started.
pub(crate) fn parker() -> Option<&'static Arc<Parker>> {
    // SAFETY: the pointer is null, or a box that is never freed.
    unsafe { PARKER.load(SeqCst).as_ref() }
}

/// Starts the thread if need be, and says whether it runs.
pub(crate) fn ensure_running() -> bool {
    if !IS_RUNNING.load(SeqCst)
        && let Some(start) = START.get()
    {
        start();
    }
    IS_RUNNING.load(SeqCst)
}

/// Wakes the thread, and says whether there is one.
pub(crate) fn wake_if_running() -> bool {
    let Some(parker) = IS_RUNNING.load(SeqCst).then(parker).flatten() else { return false };
    parker.raise(Events::WOKEN);
    true
}

/// Makes sure that the thread reads the pools' schedules no later than `time`.
pub(crate) fn wake_by(time: Nanos) {
    // A thread that is only starting now reads them after whatever the caller changed.
    if NEXT_ROUND.load(SeqCst) > time && !wake_if_running() {
        ensure_running();
    }
}

/// Called by the thread itself.
pub(crate) fn set_next_round(time: Nanos) {
    NEXT_ROUND.store(time, SeqCst);
}

/// Notes that the caller is about to start the thread. False if it runs already. Callers must hold
/// a lock in common.
pub(crate) fn mark_started() -> bool {
    if parker().is_none() {
        PARKER.store(Box::into_raw(Box::default()), SeqCst);
    }
    !IS_RUNNING.swap(true, SeqCst)
}

pub(crate) fn mark_stopped() {
    set_next_round(NEVER);
    IS_RUNNING.store(false, SeqCst);
}

/// Leaks the parent's parker, whose eventfd would wake both processes.
pub(crate) fn reset_after_fork() {
    PARKER.store(std::ptr::null_mut(), SeqCst);
}
