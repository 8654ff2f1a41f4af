//! What time does to slots: the idle timeout, the lifetime, and the maintenance thread's visits.
//!
//! A hit reads no clock and stamps nothing. Instead the maintenance thread visits once a tick and
//! notes each idle slot's use count. A slot whose count has stood still for the whole timeout is
//! retired: never early, and at most two ticks late.

use super::gate::NEWS;
use super::slot::{Kind, Slot};
use super::slots::Entry;
use super::tally::Reason;
use super::{Closing, Core};
use crate::maintenance;
use crate::sys::{self, NEVER, Nanos, Relaxed, SeqCst};

/// A tick is an eighth of the pool's shortest period, within these bounds.
const MIN_TICK: Nanos = 1_000_000;
const MAX_TICK: Nanos = 5_000_000_000;

/// The cheap clock stands still while the core that keeps it is held up. So it only tells that an
/// end is further off than this.
const COARSE_LAG: Nanos = 1_000_000_000;

/// Marks a use count as noted. No slot is used 2^31 times in a tick.
const SEEN: u32 = 1 << 31;

impl Core {
    /// The next tick, if the pool has a timer. Ticks lie on a grid, so like pools share wake-ups.
    fn next_tick(&self) -> Option<Nanos> {
        let config = &self.config;
        let periods = [config.idle_timeout, config.max_lifetime, config.leak_threshold];
        let tick = (sys::nanos(periods.into_iter().flatten().min()?) / 8).clamp(MIN_TICK, MAX_TICK);
        Some((self.now() / tick + 1) * tick)
    }

    /// Makes sure of a visit by `time`. A visit clears `due` and then looks at the pool; the
    /// caller has changed the pool and now reads `due`. One of the two sees the other.
    pub(super) fn visit_by(&self, time: Nanos) {
        if self.due.load(SeqCst) > time && self.due.fetch_min(time, SeqCst) > time {
            maintenance::wake_by(self.real_time(time));
        }
    }

    /// Makes sure that the maintenance thread knows of a slot that was just made.
    pub(super) fn watch_ages(&self) {
        if self.permits() == 1 {
            self.start_checks();
        }
        self.visit_by(self.next_tick().unwrap_or(NEVER).min(self.next_check()));
    }

    /// For a use that the slot's count does not show.
    pub(super) fn restart_idle_time(&self, slot: &Slot) {
        if self.config.idle_timeout.is_some() {
            self.slots.entry(slot.index).seen_uses.store(0, Relaxed);
        }
    }

    /// Before a resource is made, since the other end counts its age from no later than that.
    pub(super) fn start_life(&self, slot: &Slot) {
        self.restart_idle_time(slot);
        self.slots.entry(slot.index).check_due.store(false, Relaxed);
        if self.config.leak_threshold.is_some() {
            self.slots.extras(slot).leased_at.store(0, Relaxed);
        }
        slot.probe.store(0, Relaxed);
        if let Some(lifetime) = self.config.max_lifetime.map(sys::nanos) {
            // The real clock's last digits differ between slots, and between forked workers.
            let random = (sys::now() ^ u64::from(slot.index)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let jitter = (u128::from(lifetime / 10) * u128::from(random)) >> 64;
            slot.expires_at.store(self.now().saturating_add(lifetime - jitter as u64), Relaxed);
        }
    }

    pub(super) fn has_expired(&self, slot: &Slot) -> bool {
        let reached = |now| now >= slot.expires_at.load(Relaxed);
        self.config.max_lifetime.is_some()
            && reached(self.about_now().saturating_add(COARSE_LAG))
            && reached(self.now())
    }

    /// One visit of the maintenance thread, if the pool is due. It only marks and revokes; the
    /// chores follow.
    pub(crate) fn maintain(&self, closings: &mut Vec<Closing>) {
        let now = self.now();
        if self.due.load(SeqCst) > now && !self.gate.read().has(NEWS) {
            return;
        }
        self.due.store(NEVER, SeqCst);
        self.catch_up();
        self.due.fetch_min(self.patrol(), SeqCst);
        if self.nudged_a_task.swap(false, SeqCst) {
            self.serve(self.lane());
        }
        let living = self.slots.iter().filter(|slot| slot.state().has_live_resource()).count();
        let mut above_minimum = (living as u32).saturating_sub(self.config.min_size);
        let alive =
            self.slots.entries().filter(|entry| self.age(entry, &mut above_minimum)).count();
        self.revoke_all_due(closings);
        self.due.fetch_min(self.schedule_checks(now, alive > 0), SeqCst);
        self.schedule_refill(now);
        if alive > 0 {
            self.due.fetch_min(self.next_tick().unwrap_or(NEVER), SeqCst);
        }
    }

    /// Retires a slot that is too old, or has been idle too long. Says if it needs another visit.
    fn age(&self, entry: &Entry, above_minimum: &mut u32) -> bool {
        let Some(slot) = entry.slot() else { return false };
        let state = slot.state();
        let reason = match state.kind() {
            Kind::Idle if self.has_expired(slot) => Reason::Lifetime,
            Kind::Idle if self.has_idled(entry, slot) && *above_minimum > 0 => Reason::IdleTimeout,
            Kind::Leased => {
                // It may have been noted just as this lease began.
                self.restart_idle_time(slot);
                self.schedule_leak_report(slot, state.lane());
                return true;
            }
            _ => return state.has_live_resource(),
        };
        let retired = self.doom_if(slot, reason, |is| is == state).is_some();
        *above_minimum = above_minimum.saturating_sub(retired.into());
        !retired
    }

    /// Relaxed: the notes are the maintenance thread's. The clock is read after the slot's state.
    fn has_idled(&self, entry: &Entry, slot: &Slot) -> bool {
        let Some(timeout) = self.config.idle_timeout else { return false };
        let (uses, now) = (slot.meter().uses() as u32 | SEEN, self.now());
        if entry.seen_uses.swap(uses, Relaxed) != uses {
            entry.seen_at.store(now, Relaxed);
        }
        now.saturating_sub(entry.seen_at.load(Relaxed)) >= sys::nanos(timeout)
    }
}
