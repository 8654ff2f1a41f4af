//! A pool in a fork child: empty, and cut off from what it inherited.

use std::os::fd::RawFd;

use super::Core;
use super::slot::{Kind, Slot};
use crate::sys::{Descriptor, NEVER, Relaxed, SeqCst};

impl Core {
    pub(super) fn note_descriptor(&self, slot: &Slot, descriptor: Option<RawFd>) {
        let descriptor = descriptor.map(Descriptor::of).unwrap_or_default();
        self.slots.entry(slot.index).descriptor.store(descriptor.0, Relaxed);
    }

    /// Runs in the child, which has one thread. The parent's others may have stopped anywhere, so
    /// this mends nothing: it leaks every structure, and starts each anew.
    pub(crate) fn forget_parent(&self) {
        for entry in self.slots.entries() {
            if entry.slot().is_some_and(|slot| slot.state().kind() != Kind::Vacant) {
                Descriptor(entry.descriptor.load(Relaxed)).cut_off();
            }
        }
        self.slots.forget();
        self.lanes.forget();
        self.spare.forget();
        self.queue.forget();
        self.budget.forget();
        self.gate.forget();
        self.tally.forget();
        self.mirror_breaker();
        self.paused.store(0, SeqCst);
        self.wanted.store(false, SeqCst);
        self.nudged_a_task.store(false, SeqCst);
        self.due.store(NEVER, SeqCst);
    }
}
