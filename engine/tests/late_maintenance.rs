//! Lifetimes on the fast path, with no maintenance thread. That is the whole program's, so there is
//! one test.

mod support;

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;

use lanepool::Builder;
use support::*;

static IS_SLOW: AtomicBool = AtomicBool::new(false);

fn wait_out() {
    thread::sleep(secs(4));
}

/// A lifetime has to be some seconds long, or its leases never take the fast path.
fn is_replaced(builder: Builder<Conn>, meanwhile: fn()) {
    let pool = builder.max_lifetime(secs(4)).pinned().unwrap();
    (0..100).for_each(|_| drop(pool.acquire().unwrap()));
    lanepool::shutdown();
    let before = pool.acquire().unwrap().id;
    lanepool::shutdown();
    meanwhile();
    assert_eq!(pool.acquire().unwrap().id, before + 1);
    assert_eq!((pool.stats().acquired, pool.stats().evicted.lifetime), (102, before.into()));
}

#[test]
fn a_resource_is_not_lent_past_its_lifetime_even_if_that_ends_during_its_test() {
    is_replaced(builder(1).0, wait_out);
    let validate = |_: &mut Conn| {
        IS_SLOW.swap(false, SeqCst).then(wait_out);
        true
    };
    is_replaced(builder(1).0.validate(validate), || IS_SLOW.store(true, SeqCst));
}
