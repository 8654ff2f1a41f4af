//! A pool in a fork child: empty, and cut off from what it inherited.

use super::Core;
use super::slot::Kind;
use crate::sys::{NEVER, SeqCst};

impl Core {
    /// Runs in the child, which has one thread. The parent's others may have stopped anywhere, so
    /// this mends nothing: it leaks every structure, and starts each anew.
    pub(crate) fn forget_parent(&self) {
        for slot in self.slots.iter().filter(|slot| slot.state().kind() != Kind::Vacant) {
            if let Some(tether) = self.slots.tether(slot) {
                tether.cut_off(slot.state().kind() == Kind::Revoked);
            }
        }
        self.membership.forget();
        self.closing.store(0, SeqCst);
        self.slots.forget();
        self.lanes.forget();
        self.spare.forget();
        self.queue.forget();
        self.budget.forget();
        self.gate.forget();
        self.own_tally.forget();
        self.mirror_breaker();
        self.paused.store(0, SeqCst);
        self.wanted.store(false, SeqCst);
        self.nudged_a_task.store(false, SeqCst);
        self.due.store(NEVER, SeqCst);
    }
}
