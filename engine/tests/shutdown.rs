//! Stopping the engine's threads, which are the whole program's, so there is one test.

mod support;

use std::sync::Arc;
use std::thread;

use lanepool::{Error, Lease, Pool, Scope};
use support::*;

#[test]
fn a_callback_that_waits_for_another_member_is_served_during_a_shutdown() {
    let member = || builder(1).0.shared("shutdown", Scope::Process).portable().unwrap();
    let (holder, waiter, caller) = (member(), Arc::new(member()), this_thread());
    let held = holder.acquire().unwrap();
    let create = move || {
        (this_thread() != caller).then(|| waiter.acquire()).transpose()?;
        Ok::<_, Error>(())
    };
    let pool = Pool::builder(create).min_size(1).portable().unwrap();
    Lease::discard(pool.acquire().unwrap());
    wait_for_waiters(&holder, 1);
    // Until a waiter would have left its recovery polls to the maintenance thread.
    thread::sleep(ms(200));
    let stopper = thread::spawn(lanepool::shutdown);
    thread::sleep(ms(100));
    Lease::discard(held);
    wait_until("the shutdown ends", || stopper.is_finished());
    assert_eq!(pool.stats().idle, 1);
}
