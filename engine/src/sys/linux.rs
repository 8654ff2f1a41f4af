//! Futexes, clocks and the epoch collector on Linux.

use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::ptr;

use crossbeam_epoch::Collector;
use once_cell::race::OnceBox;

pub(crate) use atomic_waker::AtomicWaker;
pub(crate) use crossbeam_epoch::{Guard, LocalHandle};
pub(crate) use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64};
pub(crate) use std::thread::yield_now;

use super::{NEVER, Nanos, Relaxed};

/// Children of a node in the waiters' tree: eight words fill a cache line.
pub(crate) const FAN_OUT: usize = 8;

/// Cells in front of a lane's stack: seven pointers and their count fill a cache line.
pub(crate) const CELLS: usize = 7;

/// How long a waiter spins before it sleeps: about what one wake-up costs the waker.
pub(crate) const SPIN: Nanos = 3_000;

/// The permits, the members and the processes that a ledger has room for.
pub(crate) const ROOM: usize = crate::MAX_SHARED as usize;

/// How many ledgers stay open with no pool, in process scope and in host scope. One of the latter
/// takes four descriptors.
pub(crate) const UNUSED_LEDGERS: [usize; 2] = [1024, 32];

/// How often the waiters of a named pool look for what a dead process left undone.
pub(crate) const PATROL: Nanos = 50_000_000;

const SECOND: Nanos = 1_000_000_000;

fn read_clock(
    read: unsafe extern "C" fn(libc::clockid_t, *mut libc::timespec) -> c_int,
    clock: libc::clockid_t,
) -> Nanos {
    let mut time = MaybeUninit::uninit();
    // SAFETY: the pointer is writable, and with a valid clock the call cannot fail.
    let time = unsafe {
        read(clock, time.as_mut_ptr());
        time.assume_init()
    };
    time.tv_sec as Nanos * SECOND + time.tv_nsec as Nanos
}

/// The monotonic clock, which no change of the wall clock moves.
pub(crate) fn now() -> Nanos {
    read_clock(libc::clock_gettime, libc::CLOCK_MONOTONIC)
}

/// [`now`], for a quarter of the cost, and up to two of the kernel's ticks ahead.
pub(crate) fn about_now() -> Nanos {
    static TICK: AtomicU64 = AtomicU64::new(0);
    // Relaxed: every thread that fills it in finds the same value.
    if TICK.load(Relaxed) == 0 {
        TICK.store(read_clock(libc::clock_getres, libc::CLOCK_MONOTONIC_COARSE), Relaxed);
    }
    read_clock(libc::clock_gettime, libc::CLOCK_MONOTONIC_COARSE) + 2 * TICK.load(Relaxed)
}

/// The core that the caller is running on.
pub(crate) fn cpu() -> u32 {
    // SAFETY: it has no preconditions.
    unsafe { libc::sched_getcpu() as u32 }
}

/// Registers the caller with the epoch collector, until the handle is dropped.
pub(crate) fn join_collector() -> LocalHandle {
    // Our own: the default one would run other crates' destructors inside the core.
    static COLLECTOR: OnceBox<Collector> = OnceBox::new();
    COLLECTOR.get_or_init(|| Box::new(Collector::new())).register()
}

/// A word that one thread sleeps on.
#[derive(Default)]
pub(crate) struct Futex {
    pub word: AtomicU32,
}

impl Futex {
    /// Sleeps while the word is `expected`, at most until `deadline`. May return early.
    pub fn wait(&self, expected: u32, deadline: Nanos) {
        if deadline == NEVER {
            return atomic_wait::wait(&self.word, expected);
        }
        let deadline =
            libc::timespec { tv_sec: (deadline / SECOND) as _, tv_nsec: (deadline % SECOND) as _ };
        // SAFETY: both pointers outlive the call. The bitset form takes an absolute time.
        unsafe {
            libc::syscall(
                libc::SYS_futex,
                self.word.as_ptr(),
                libc::FUTEX_WAIT_BITSET | libc::FUTEX_PRIVATE_FLAG,
                expected,
                &raw const deadline,
                ptr::null::<u32>(),
                libc::FUTEX_BITSET_MATCH_ANY,
            );
        }
    }

    pub fn wake(&self) {
        atomic_wait::wake_one(&self.word);
    }
}

/// Declares a thread's own value, which needs no lazy start and is never dropped.
macro_rules! per_thread {
    (static $name:ident: $type:ty = $value:expr;) => {
        thread_local!(static $name: std::mem::ManuallyDrop<$type> = const {
            std::mem::ManuallyDrop::new($value)
        });
    };
}
pub(crate) use per_thread;
