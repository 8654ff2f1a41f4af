//! The platform under loom, with constants shrunk so that small models reach every path.

use std::cell::Cell;
use std::sync::atomic::Ordering::{self, SeqCst};
use std::task::Waker;

use loom::sync::{Condvar, Mutex, atomic};

pub(crate) use loom::thread::yield_now;

use super::{NEVER, Nanos};

pub(crate) const FAN_OUT: usize = 2;
pub(crate) const CELLS: usize = 1;
pub(crate) const SPIN: Nanos = 0;
/// A model must not depend on patrols.
pub(crate) const PATROL: Nanos = NEVER;
pub(crate) const ROOM: usize = 3;
pub(crate) const UNUSED_LEDGERS: [usize; 2] = [0, 0];

pub(crate) fn cpu() -> u32 {
    0
}

loom::thread_local! {
    /// Whether this thread has made a `SeqCst` write since its last fence.
    static OWES_A_FENCE: Cell<bool> = Cell::new(false);
}

/// loom treats a `SeqCst` access as acquire-release, but does model `SeqCst` fences. A fence between
/// such a write and the next such read restores their order; weakening either loses it, as it should.
fn before_read(order: Ordering) {
    if order == SeqCst && OWES_A_FENCE.try_with(Cell::take).unwrap_or(true) {
        atomic::fence(SeqCst);
    }
}

/// So that a weakened write gets no help from the fence of an earlier one.
fn before_write(order: Ordering) {
    if order != SeqCst && order != Ordering::Relaxed {
        before_read(SeqCst);
    }
}

fn written<R>(order: Ordering, result: R) -> R {
    if order == SeqCst {
        let _ = OWES_A_FENCE.try_with(|owes| owes.set(true));
    }
    result
}

macro_rules! wrap {
    ($name:ident $(<$generic:ident>)?, $value:ty, $zero:expr, [$($exchange:ident),*]) => {
        pub(crate) struct $name$(<$generic>)?(atomic::$name$(<$generic>)?);

        impl$(<$generic>)? Default for $name$(<$generic>)? {
            fn default() -> Self {
                Self::new($zero)
            }
        }

        #[allow(dead_code, reason = "not every width uses every operation")]
        impl$(<$generic>)? $name$(<$generic>)? {
            pub fn new(value: $value) -> Self {
                Self(atomic::$name::new(value))
            }

            pub fn load(&self, order: Ordering) -> $value {
                before_read(order);
                self.0.load(order)
            }

            // loom orders a plain store against other threads' exchanges more loosely than
            // the memory model does, so a store is modelled as a swap.
            pub fn store(&self, value: $value, order: Ordering) {
                self.swap(value, order);
            }

            pub fn compare_exchange(
                &self,
                old: $value,
                new: $value,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$value, $value> {
                before_write(success);
                before_read(failure);
                let result = self.0.compare_exchange(old, new, success, failure);
                if result.is_ok() { written(success, result) } else { result }
            }

            pub fn fetch_update(
                &self,
                set: Ordering,
                fetch: Ordering,
                update: impl FnMut($value) -> Option<$value>,
            ) -> Result<$value, $value> {
                before_write(set);
                before_read(fetch);
                let result = self.0.fetch_update(set, fetch, update);
                if result.is_ok() { written(set, result) } else { result }
            }

            $(pub fn $exchange(&self, value: $value, order: Ordering) -> $value {
                before_write(order);
                written(order, self.0.$exchange(value, order))
            })*
        }
    };
}

wrap!(AtomicBool, bool, false, [swap]);
wrap!(AtomicPtr<T>, *mut T, std::ptr::null_mut(), [swap]);
wrap!(AtomicU32, u32, 0, [swap, fetch_add, fetch_sub, fetch_or, fetch_and, fetch_max]);
wrap!(AtomicU64, u64, 0, [swap, fetch_add, fetch_sub, fetch_or, fetch_and, fetch_min]);

#[derive(Default)]
pub(crate) struct AtomicWaker(Mutex<Option<Waker>>);

impl AtomicWaker {
    pub fn register(&self, waker: &Waker) {
        *self.0.lock().unwrap() = Some(waker.clone());
    }

    pub fn take(&self) -> Option<Waker> {
        self.0.lock().unwrap().take()
    }
}

/// Nothing is reclaimed in a model.
pub(crate) struct Guard;

pub(crate) struct LocalHandle;

impl Drop for LocalHandle {
    fn drop(&mut self) {}
}

pub(crate) fn join_collector() -> LocalHandle {
    LocalHandle
}

impl LocalHandle {
    pub fn pin(&self) -> Guard {
        Guard
    }
}

impl Guard {
    pub unsafe fn defer_unchecked(&self, _free: impl FnOnce()) {}

    pub fn flush(&self) {}
}

thread_local!(static TIME: std::cell::Cell<Nanos> = const { std::cell::Cell::new(0) });

/// Time moves only when a timed sleep runs out. loom's threads share one real thread.
pub(crate) fn now() -> Nanos {
    TIME.get()
}

pub(crate) fn about_now() -> Nanos {
    now()
}

#[derive(Default)]
pub(crate) struct Futex {
    pub word: AtomicU32,
    sleep: Mutex<()>,
    woken: Condvar,
}

impl Futex {
    pub fn wait(&self, expected: u32, deadline: Nanos) {
        let sleep = self.sleep.lock().unwrap();
        if self.word.load(SeqCst) != expected {
        } else if deadline == NEVER {
            drop(self.woken.wait(sleep));
        } else {
            TIME.set(deadline.max(now()));
        }
    }

    pub fn wake(&self) {
        let _sleep = self.sleep.lock().unwrap();
        self.woken.notify_one();
    }
}

/// Models end their workers themselves.
pub(crate) fn at_thread_exit(_hook: fn()) {}

/// Models start no maintenance thread.
pub(crate) enum Thread {}

impl Thread {
    pub fn start(_body: fn()) -> Option<Self> {
        None
    }

    pub fn join(self) {}
}

macro_rules! per_thread {
    (static $name:ident: $type:ty = $value:expr;) => {
        loom::thread_local!(static $name: std::mem::ManuallyDrop<$type> =
            std::mem::ManuallyDrop::new($value));
    };
}
pub(crate) use per_thread;
