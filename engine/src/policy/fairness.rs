//! When a running caller may *barge*: take an idle slot from its own lane although somebody waits.
//! A caller with no idle slot of its own queues.
//!
//! Barging saves a context switch for each lease. It is allowed while the oldest waiter has waited
//! less than the pool's `patience`, and after that the slots go to the waiters.

use crate::sys::{self, Nanos};
use crate::types::Config;

/// How long a waiter that lost its slot to a barger sleeps before it looks again. Waking it for
/// every release would cost more than the lease. This is also the longest that a slot can lie idle
/// beside it.
const BACK_OFF: Nanos = 200_000;

/// How often a task loses its slot before it backs off. Waking a task is cheaper than a timer, so
/// only one that keeps losing does.
const TASK_LOSSES: u8 = 3;

pub(crate) struct Fairness {
    patience: Nanos,
}

impl Fairness {
    /// A pinned pool allows no barging, since a slot that is left idle there is out of a waiter's
    /// reach.
    pub fn new(config: &Config) -> Self {
        Self { patience: if config.portable { sys::nanos(config.patience) } else { 0 } }
    }

    /// Whether a caller may go ahead of a waiter that came at `since`.
    #[inline]
    pub fn may_barge(&self, since: Nanos, now: Nanos) -> bool {
        now.saturating_sub(since) < self.patience
    }

    /// Whether a release leaves its slot idle for bargers. It hands the slot over an eighth of the
    /// patience early if the waiter `sleeps_on_this_cpu`, where waking it is cheap.
    #[inline]
    pub fn leaves_idle(
        &self,
        since: Nanos,
        now: Nanos,
        sleeps_on_this_cpu: impl FnOnce() -> bool,
    ) -> bool {
        let waited = now.saturating_sub(since);
        waited < self.patience - self.patience / 8
            || waited < self.patience && !sleeps_on_this_cpu()
    }

    /// Until when a notified thread may sleep with no release waking it. `None` once its patience
    /// has run out.
    pub fn back_off_until(&self, since: Nanos, now: Nanos) -> Option<Nanos> {
        let impatient_at = since.saturating_add(self.patience);
        (now < impatient_at).then(|| impatient_at.min(now + BACK_OFF))
    }

    /// Whether a task that has lost its slot this often backs off as a thread does.
    pub fn task_backs_off(losses: u8) -> bool {
        losses >= TASK_LOSSES
    }
}
