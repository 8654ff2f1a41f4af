//! The word that a thread sleeps on, and through which other threads ask for its attention.

use std::sync::Arc;
use std::task::Wake;

use crate::sys::{EventFd, Futex, Nanos, SeqCst};

bitflags::bitflags! {
    /// Any thread raises an event. Only the owner lowers one, before it looks for the cause.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(crate) struct Events: u32 {
        /// The thread has chores in a pool with callbacks.
        const CALLBACK_CHORES = 1;
        /// The thread has chores in a pool without callbacks, which only that pool's user can do.
        const STEP_CHORES = 2;
        /// Whatever the thread waits for may have happened.
        const WOKEN = 4;
        /// The thread is asleep, or about to be. The one thread that wakes it clears this.
        const PARKED = 8;
    }
}

#[derive(Default)]
#[repr(align(64))]
pub(crate) struct Parker {
    futex: Futex,
    /// Notified with each new event, for a thread that sleeps in an event loop.
    pub eventfd: EventFd,
}

impl Parker {
    #[inline]
    pub fn events(&self) -> Events {
        Events::from_bits_retain(self.futex.word.load(SeqCst))
    }

    pub fn raise(&self, event: Events) {
        let (event, parked) = (event.bits(), Events::PARKED.bits());
        let raise = |word| (word & event == 0).then_some((word | event) & !parked);
        if let Ok(before) = self.futex.word.fetch_update(SeqCst, SeqCst, raise) {
            self.eventfd.notify();
            if before & parked != 0 {
                self.futex.wake();
            }
        }
    }

    /// Lowers an event, and says whether it was raised.
    pub fn lower(&self, event: Events) -> bool {
        self.events().contains(event)
            && self.futex.word.fetch_and(!event.bits(), SeqCst) & event.bits() != 0
    }

    /// Sleeps until one of `events` is raised, or until `deadline`. May return early.
    pub fn park(&self, events: Events, deadline: Nanos) {
        let park = |word| (word & events.bits() == 0).then_some(word | Events::PARKED.bits());
        if let Ok(before) = self.futex.word.fetch_update(SeqCst, SeqCst, park) {
            self.futex.wait(before | Events::PARKED.bits(), deadline);
            self.lower(Events::PARKED);
        }
    }
}

impl Wake for Parker {
    fn wake(self: Arc<Self>) {
        self.raise(Events::WOKEN);
    }
}
