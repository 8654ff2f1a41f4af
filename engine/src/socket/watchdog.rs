//! The deadline of a call that uses a slot's connection, such as a health check.

use crate::sys::{self, AtomicU64, NEVER, Nanos, SeqCst};

const DISARMED: u64 = 0;
/// The maintenance thread is using the slot's socket, so the holder must not close it yet.
const FIRING: u64 = NEVER - 1;
const FIRED: u64 = NEVER;

/// The word is a deadline, or one of the three values above.
#[derive(Default)]
pub(super) struct Watchdog(AtomicU64);

impl Watchdog {
    /// Holder only.
    pub fn arm(&self, deadline: Nanos) {
        self.disarm();
        self.0.store(deadline.clamp(1, FIRING - 1), SeqCst);
    }

    /// Says whether the watchdog had fired. Holder only.
    pub fn disarm(&self) -> bool {
        loop {
            match self.0.load(SeqCst) {
                DISARMED => return false,
                FIRING => sys::yield_now(),
                word if self.0.compare_exchange(word, DISARMED, SeqCst, SeqCst).is_ok() => {
                    return word == FIRED;
                }
                _ => {}
            }
        }
    }

    /// Calls `fire` if the deadline has passed. Gives a deadline that is still to come, or `NEVER`.
    pub fn poll(&self, now: Nanos, fire: impl FnOnce()) -> Nanos {
        match self.0.load(SeqCst) {
            DISARMED | FIRING | FIRED => {}
            deadline if deadline > now => return deadline,
            deadline if self.0.compare_exchange(deadline, FIRING, SeqCst, SeqCst).is_ok() => {
                fire();
                self.0.store(FIRED, SeqCst);
            }
            _ => {}
        }
        NEVER
    }
}
