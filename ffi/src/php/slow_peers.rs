//! Deadlines and linger times for one resource. `php/src/support/slow_peers.h` is the contract.

use std::time::Duration;

use engine::raw::{HeldSlot, Resource};

use crate::boundary::lp_pool;

fn with_slot<R>(pool: &lp_pool, resource: Resource, call: impl FnOnce(HeldSlot) -> R) -> Option<R> {
    // SAFETY: none of the calls below gives the slot up or keeps it.
    unsafe { HeldSlot::find(pool, resource) }.map(call)
}

#[unsafe(no_mangle)]
extern "C" fn lanepool_set_linger(pool: &lp_pool, resource: Resource, linger_ms: u32) {
    with_slot(pool, resource, |slot| slot.set_linger(Duration::from_millis(linger_ms.into())));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_begin_call(pool: &lp_pool, resource: Resource, limit_ms: u32) {
    let limit = Duration::from_millis(limit_ms.into());
    // SAFETY: the header's contract.
    with_slot(pool, resource, |slot| unsafe { slot.begin_call(limit) });
}

#[unsafe(no_mangle)]
extern "C" fn lanepool_end_call(pool: &lp_pool, resource: Resource) -> bool {
    with_slot(pool, resource, |slot| slot.end_call()).unwrap_or(true)
}

#[unsafe(no_mangle)]
extern "C" fn lanepool_swap_session_tag(pool: &lp_pool, resource: Resource, tag: u64) -> u64 {
    with_slot(pool, resource, |slot| slot.swap_session_tag(tag)).unwrap_or(0)
}
