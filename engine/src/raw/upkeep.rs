//! Who does the health checks and the refills: the workers, as chores, or one task.

use std::task::Waker;

use super::alarm::Alarm;
use super::{Core, Op, Step, Wait};
use crate::sys::AtomicU64;

#[derive(Default)]
pub(super) struct Upkeep {
    pub next_check: AtomicU64,
    pub refill_after: AtomicU64,
    /// The task that does both, in a pool that has one.
    task: Alarm,
}

impl Core {
    pub(super) fn assign_upkeep(&self, owner: u32, chore: u32) {
        if self.config.upkeep_task { self.upkeep.task.ring() } else { self.assign(owner, chore) }
    }

    /// Begins a health check or a refill in `op`, in a pool with an
    /// [upkeep task](crate::Config::upkeep_task). If there is none to do, `waker` is woken when
    /// there may be, or the pool closes.
    pub fn next_upkeep(&self, op: &mut Op, waker: &Waker) -> Option<Step> {
        self.upkeep.task.set(waker);
        let lane = self.lane();
        op.begin(lane, Wait::No);
        op.is_chore = true;
        self.refill(op, lane)
            .or_else(|| self.slots.iter().find_map(|slot| self.check_if_due(op, lane, slot)))
    }

    pub(super) fn wake_upkeep_task(&self) {
        if self.config.upkeep_task {
            self.upkeep.task.ring();
        }
    }
}
