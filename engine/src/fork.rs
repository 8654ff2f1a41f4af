//! Carries the process's own state across `fork`.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::{MutexGuard, Once};

use crate::maintenance::{self, Thread};
use crate::raw::worker;
use crate::registry::{self, Registry};
use crate::sharing::ledgers::{self, Ledgers};
use crate::sys;

type Locks =
    (MutexGuard<'static, Ledgers>, MutexGuard<'static, Thread>, MutexGuard<'static, Registry>);

thread_local! {
    /// Held across the fork, so that the child inherits none in the middle of a change.
    static LOCKS: ManuallyDrop<Cell<Option<Locks>>> = const { ManuallyDrop::new(Cell::new(None)) };
}

/// Called as each pool is made.
pub(crate) fn watch() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // A child would wait for ever for a lazy start that another thread was in the middle of.
        drop(sys::join_collector());
        worker::enlist();
        sys::at_fork(before, in_parent, in_child);
    });
}

extern "C" fn before() {
    LOCKS.with(|locks| locks.set(Some((ledgers::lock(), maintenance::lock(), registry::lock()))));
}

extern "C" fn in_parent() {
    LOCKS.with(|locks| locks.take());
}

extern "C" fn in_child() {
    let Some((mut ledgers, mut thread, mut registry)) = LOCKS.with(|locks| locks.take()) else {
        return;
    };
    ledgers.forget();
    registry.forget_readers();
    drop((ledgers, registry));
    maintenance::forget(&mut thread);
    worker::forget();
    for core in registry::pools() {
        core.forget_parent();
        // Its hooks are inherited too, so the child never drops them.
        std::mem::forget(core);
    }
}
