//! Who holds a pool's resources, for the PHP extension. `php/src/support/holders.h` is the
//! contract.

use std::time::Duration;

use engine::observe::{Activity, Holders};
use engine::raw::Origin;
use lanepool_seam::{Activity as WireActivity, Bytes, Link};

use crate::boundary::lp_pool;
use crate::lease::lp_lease;

/// An idle holder counts as asleep once it has held its connection this long, or for a whole wait.
const ASLEEP_AFTER: Duration = Duration::from_secs(1);

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_lease_set_origin(
    pool: &lp_pool,
    lease: &lp_lease,
    file: Bytes,
    line: u32,
    script: Bytes,
) {
    // SAFETY: the header's contract, and `open` checks that the lease is from this pool.
    unsafe {
        let origin = Origin { file: file.as_slice(), line, script: script.as_slice() };
        let _ = lp_lease::open(lease, pool).map(|lease| pool.set_origin(lease, origin));
    }
}

#[unsafe(no_mangle)]
extern "C" fn lanepool_lease_set_activity(pool: &lp_pool, lease: &lp_lease, activity: u32) {
    // SAFETY: `open` checks that the lease is from this pool.
    unsafe {
        let known = lp_lease::open(lease, pool).ok().zip(Activity::from_number(activity.into()));
        known.inspect(|&(lease, activity)| pool.set_activity(lease, activity));
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_lease_follow_wire(
    pool: &'static lp_pool,
    lease: &lp_lease,
    link: &Link,
) {
    // SAFETY: `open` checks that the lease is from this pool. By the header's contract the pool
    // outlives the loan, at whose end the link drops its observer.
    unsafe {
        let Ok(lease) = lp_lease::open(lease, pool) else { return };
        link.session_id().inspect(|&id| pool.set_session(lease, id.into()));
        link.observe(move |activity| {
            let activity = match activity {
                WireActivity::Idle => Activity::Idle,
                WireActivity::InTransaction => Activity::InTransaction,
                WireActivity::Running => Activity::Running,
            };
            pool.set_activity(lease, activity);
        });
    }
}

#[unsafe(no_mangle)]
extern "C" fn lanepool_describe_holders(
    pool: &lp_pool,
    waited_ms: u64,
    may_have_sleeper: &mut bool,
) -> Bytes {
    let is_known = pool.tracks_holders() || pool.name().is_some();
    let holders = if is_known { pool.holders() } else { Holders::default() };
    let long = Duration::from_millis(waited_ms).min(ASLEEP_AFTER);
    *may_have_sleeper = holders
        .in_use()
        .filter_map(|(_, lease)| lease)
        .any(|lease| lease.held >= long && lease.activity.is_none_or(|it| it == Activity::Idle));
    let text = holders.is_informative().then(|| format!(". Held by {holders}"));
    text.unwrap_or_default().into_bytes().into()
}
