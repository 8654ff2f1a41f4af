//! The idle timeout.
//!
//! A hit reads no clock and stamps nothing. Instead the maintenance thread visits once a tick and
//! notes each idle slot's use count. A slot whose count has stood still for the whole timeout is
//! retired: never early, and at most two ticks late.

use super::Core;
use super::slot::Kind;
use super::slots::Entry;
use super::tally::Reason;
use crate::maintenance;
use crate::sys::{NEVER, Nanos, Relaxed, SeqCst};

/// A tick is an eighth of the timeout, within these bounds.
const MIN_TICK: Nanos = 1_000_000;
const MAX_TICK: Nanos = 5_000_000_000;

impl Core {
    /// The next tick. Ticks lie on a grid, so that like pools share their wake-ups.
    fn next_tick(&self) -> Nanos {
        let tick = (self.idle_timeout / 8).clamp(MIN_TICK, MAX_TICK);
        (self.now() / tick + 1) * tick
    }

    /// Makes sure that the maintenance thread knows of a slot that was just made.
    pub(super) fn watch_ages(&self) {
        // `maintain` clears `due` and then reads the slots: one of the two sees the other.
        if self.idle_timeout != NEVER && self.due.load(SeqCst) == NEVER {
            let tick = self.next_tick();
            self.due.fetch_min(tick, SeqCst);
            maintenance::wake_by(tick);
        }
    }

    /// One visit of the maintenance thread. It only marks; the chores follow.
    pub(crate) fn maintain(&self) {
        self.due.store(NEVER, SeqCst);
        let alive = self.slots.entries().filter(|entry| self.age(entry)).count();
        if alive > 0 {
            self.due.fetch_min(self.next_tick(), SeqCst);
        }
    }

    /// Retires a slot that has been idle too long. Says whether it needs another visit.
    fn age(&self, entry: &Entry) -> bool {
        let Some(slot) = entry.slot() else {
            return false;
        };
        let state = slot.state();
        if state.kind() != Kind::Idle {
            return matches!(state.kind(), Kind::Leased | Kind::Reserved);
        }
        // Relaxed: only the maintenance thread uses the notes. The clock is read after the state.
        let (uses, now) = (slot.uses(), self.now());
        if entry.seen_uses.swap(uses, Relaxed) != uses {
            entry.seen_at.store(now, Relaxed);
        } else if now - entry.seen_at.load(Relaxed) >= self.idle_timeout {
            return self.doom_if(slot, Reason::IdleTimeout, |is| is == state).is_none();
        }
        true
    }
}
