//! Callbacks that the engine's own threads run: whatever one does, the timers go on.

mod support;

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::task::{Context, Wake};
use std::{fs, panic, thread};

use lanepool::{Error, Lease, OwnedLease, Pinned, Pool};
use support::*;

/// Fails unless a new pool's idle timeout drops its resource.
#[track_caller]
fn assert_timers_work() {
    let (builder, census) = builder(1);
    let pool = builder.idle_timeout(Some(ms(5))).portable().unwrap();
    drop(pool.acquire());
    wait_until("an unrelated pool's resource times out", || census.alive() == 0);
}

/// A pool of 2 whose first refill has begun, and hangs until the sender is dropped.
fn with_a_hung_refill() -> (Pool<Conn>, Arc<Census>, mpsc::Sender<()>) {
    let (census, (finish, finished)) = (Arc::<Census>::default(), mpsc::channel());
    let (counts, finished) = (census.clone(), Mutex::new(finished));
    let create = move || {
        if counts.attempts.fetch_add(1, SeqCst) == 1 {
            let _ = finished.lock().unwrap().recv();
        }
        Ok::<_, Error>(counts.make())
    };
    let builder = Pool::builder(create).max_size(2).min_size(1).max_lifetime(ms(200));
    let pool = builder.portable().unwrap();
    wait_until("the refill begins", || census.attempts.load(SeqCst) == 2);
    (pool, census, finish)
}

#[test]
fn refills_that_hang_hold_up_no_other_pool() {
    let _hung = [(); 3].map(|()| with_a_hung_refill());
    assert_timers_work();
}

#[test]
fn a_caller_gets_the_permit_of_a_slot_that_expired_behind_a_hung_refill() {
    let (pool, census, _finish) = with_a_hung_refill();
    let expired = pool.acquire().unwrap().id;
    wait_until("it expires", || pool.stats().evicted.lifetime == 2);
    assert!(pool.acquire_timeout(LONG).unwrap().id > expired);
    assert_eq!(census.peak(), 1);
}

#[test]
fn a_pinned_lease_that_a_callback_keeps_outlasts_its_job() {
    thread_local!(static KEPT: Cell<Option<OwnedLease<Conn, Pinned>>> = const { Cell::new(None) });
    let (inner, caller) = (Arc::new(builder(1).0.pinned().unwrap()), this_thread());
    let used = inner.clone();
    let create = move || {
        KEPT.set((this_thread() != caller).then(|| used.acquire_owned()).transpose()?);
        Ok::<_, Error>(())
    };
    let outer = Pool::builder(create).min_size(1).portable().unwrap();
    Lease::discard(outer.acquire().unwrap());
    wait_until("it is refilled", || outer.stats().idle == 1);
    assert!(matches!(inner.acquire_timeout(ms(100)), Err(Error::Timeout { in_use: 1, .. })));
}

fn blocked_signals() -> String {
    let status = fs::read_to_string("/proc/thread-self/status").unwrap();
    status.lines().find(|line| line.starts_with("SigBlk")).unwrap().into()
}

/// A process that the factory starts inherits the mask.
#[test]
fn a_refill_has_the_signal_mask_of_the_thread_that_built_the_pool() {
    let check = || {
        let mut set = MaybeUninit::uninit();
        // SAFETY: the set is emptied before it is used.
        unsafe {
            libc::sigemptyset(set.as_mut_ptr());
            libc::sigaddset(set.as_mut_ptr(), libc::SIGUSR1);
            libc::pthread_sigmask(libc::SIG_SETMASK, set.as_ptr(), std::ptr::null_mut());
        }
        let create = || Ok::<_, Error>((this_thread(), blocked_signals()));
        let pool = Pool::builder(create).min_size(1).portable().unwrap();
        Lease::discard(pool.acquire().unwrap());
        wait_until("it is refilled", || pool.stats().idle == 1);
        let (maker, mask) = &*pool.acquire().unwrap();
        assert_ne!(*maker, this_thread());
        assert_eq!(*mask, blocked_signals());
    };
    thread::spawn(check).join().unwrap();
}

/// Panics when it is dropped, with a payload that does the same.
#[derive(Debug)]
struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        panic::resume_unwind(Box::new(Self));
    }
}

impl std::fmt::Display for Bomb {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a bomb")
    }
}

impl std::error::Error for Bomb {}

#[test]
fn a_panic_whose_payload_panics_loses_neither_a_thread_nor_a_permit() {
    let pool = Pool::builder(|| Ok::<_, Error>(Bomb)).idle_timeout(Some(ms(5))).portable().unwrap();
    for _ in 0..2 {
        drop(pool.acquire());
        wait_until("its permit is free", || pool.stats().idle + pool.stats().in_use == 0);
    }
    assert_timers_work();
}

#[test]
fn a_refill_goes_on_after_an_error_whose_destructor_panics() {
    let attempts = AtomicU32::new(0);
    let create = move || if attempts.fetch_add(1, SeqCst) == 1 { Err(Bomb) } else { Ok(()) };
    let pool = Pool::builder(create).min_size(1).portable().unwrap();
    Lease::discard(pool.acquire().unwrap());
    wait_until("the second refill", || pool.stats().idle == 1);
}

#[test]
fn a_waker_that_panics_on_the_maintenance_thread_does_not_end_it() {
    struct Panics;

    impl Wake for Panics {
        fn wake(self: Arc<Self>) {
            panic::resume_unwind(Box::new(Bomb));
        }
    }
    let pool = builder(2).0.patience(LONG).portable().unwrap();
    let leases = take(&pool, 2);
    let (_never_polled, mut second) = (queued(pool.acquire_async()), queued(pool.acquire_async()));
    let waker = Arc::new(Panics).into();
    assert!(second.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
    // The releases only notify the first waiter, so the maintenance thread grants both slots.
    drop(leases);
    wait_for_waiters(&pool, 0);
    assert!(poll(&mut second).unwrap().is_ok());
    assert_timers_work();
}
