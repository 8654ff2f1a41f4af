//! A clock for tests.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use crate::raw::{Closing, Core};
use crate::sys::{self, NEVER, Nanos, SeqCst};
use crate::{driver, registry};

/// A clock that moves only when it is told to, for testing what a pool does over time.
///
/// The maintenance thread leaves a pool with such a clock alone: [`advance`](Self::advance) does
/// its work, on the calling thread.
#[derive(Clone, Debug, Default)]
pub struct ManualClock(Arc<AtomicU64>);

/// The engine takes time 0 to mean "not set".
const START: Nanos = 1_000_000_000_000;

impl ManualClock {
    pub(crate) fn nanos(&self) -> Nanos {
        START + self.0.load(SeqCst)
    }

    /// Moves the time on in one jump. It then wakes the waiters whose time is up, visits each pool
    /// that is due, and does the calling thread's chores.
    pub fn advance(&self, by: Duration) {
        let later = |time: Nanos| Some(time.saturating_add(sys::nanos(by)).min(NEVER / 2));
        let _ = self.0.fetch_update(SeqCst, SeqCst, later);
        let ours = |core: &Arc<Core>| {
            core.config.clock.as_ref().is_some_and(|it| Arc::ptr_eq(&it.0, &self.0))
        };
        for core in registry::pools().filter(ours) {
            core.wake_workers();
            driver::run_chores();
            while core.due.load(SeqCst) <= self.nanos() {
                let mut closings = Vec::new();
                core.maintain(&mut closings);
                closings.into_iter().for_each(Closing::finish);
                driver::run_chores();
            }
        }
    }
}
