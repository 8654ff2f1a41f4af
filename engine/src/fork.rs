//! Carries the process's own state across `fork`.
//!
//! A child would wait for ever for any lock that another thread had. So the engine's are taken
//! here first, and what it starts lazily is raced for: no `Once`, and no `std::thread`.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::MutexGuard;

use once_cell::race::OnceBool;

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
    static IS_WATCHED: OnceBool = OnceBool::new();
    IS_WATCHED.get_or_init(|| {
        sys::at_fork(before, in_parent, in_child);
        true
    });
}

/// Threads that raced in [`watch`] have each registered the three, so a repeat does nothing.
extern "C" fn before() {
    let lock = || (ledgers::lock(), maintenance::lock(), registry::lock());
    LOCKS.with(|locks| locks.set(Some(locks.take().unwrap_or_else(lock))));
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
