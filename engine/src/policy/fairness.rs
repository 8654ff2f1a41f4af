//! When a running caller may *barge*: take an idle slot from its own lane although somebody waits.
//! A caller with no idle slot of its own queues.
//!
//! Barging saves a context switch for each lease. It is allowed while the oldest waiter has waited
//! less than the pool's `patience`, and after that every release hands its slot over.

use crate::sys::{self, Nanos};
use crate::types::{Clock, Config};

/// How long a waiter that lost its slot to a barger sleeps before it looks again. Waking it for
/// every release would cost each a system call. This is also the longest that a slot can lie idle
/// beside it.
const BACK_OFF: Nanos = 200_000;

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
    pub fn may_barge(&self, since: Nanos, clock: &Clock) -> bool {
        self.patience > 0 && clock.now().saturating_sub(since) < self.patience
    }

    /// Whether a release leaves its slot idle for bargers. It hands the slot over an eighth of the
    /// patience early if the waiter `sleeps_on_this_cpu`, where waking it is cheap.
    pub fn leaves_idle(
        &self,
        since: Nanos,
        sleeps_on_this_cpu: impl FnOnce() -> bool,
        clock: &Clock,
    ) -> bool {
        self.patience > 0 && {
            let early = if sleeps_on_this_cpu() { self.patience / 8 } else { 0 };
            clock.now().saturating_sub(since) < self.patience - early
        }
    }

    /// Until when a notified waiter may sleep with no release waking it. `None` once its patience
    /// has run out.
    pub fn back_off_until(&self, since: Nanos, now: Nanos) -> Option<Nanos> {
        let impatient_at = since.saturating_add(self.patience);
        (now < impatient_at).then(|| impatient_at.min(now + BACK_OFF))
    }
}
