//! Changing the budget of a running pool.

use super::Core;
use super::gate::OVER;
use super::slot::Kind;
use super::tally::Reason;
use crate::ConfigError;
use crate::sharing::Member;
use crate::sys::SeqCst;

impl Core {
    /// Changes the budget, or a named pool's own figure for it. A surplus is retired: idle slots
    /// now, and leased ones on return.
    pub fn resize(&self, max_size: u32) -> Result<(), ConfigError> {
        self.config.check_max_size(max_size)?;
        self.budget.set_limit(max_size);
        self.reach_budget();
        self.show_figure();
        self.trim();
        self.sweep_own_soon();
        self.serve_permits();
        self.catch_up_with_siblings();
        Ok(())
    }

    /// Retires idle slots while there is a surplus.
    pub(super) fn trim(&self) {
        self.mirror_excess();
        let surplus = self.surplus() as usize;
        self.slots.iter().filter_map(|slot| self.doom(slot, Reason::Evict)).take(surplus).count();
    }

    fn excess(&self) -> u32 {
        self.member().map_or_else(|| self.budget.excess(), Member::excess)
    }

    pub(super) fn mirror_excess(&self) {
        self.gate.mirror(OVER, || self.excess() > 0);
    }

    /// Whether a permit that was just taken must go back unused. A member always counts, since a
    /// ledger's permit and its limit are not in one word.
    pub(super) fn is_over(&self) -> bool {
        (self.member().is_some() || self.gate.read().has(OVER)) && self.excess() > 0
    }

    /// Permits over the limit that are not on their way back yet. Under a race it errs on the
    /// high side, which costs a resource and never the cap.
    pub(super) fn surplus(&self) -> u32 {
        if let Some(member) = self.member() {
            let excess = member.excess();
            return excess.saturating_sub(member.going());
        }
        let excess = self.budget.excess().saturating_sub(self.closing.load(SeqCst));
        let kinds = self.slots.iter().map(|slot| slot.state().kind());
        let going = kinds.filter(|kind| matches!(kind, Kind::Doomed | Kind::Destroying));
        excess - going.take(excess as usize).count() as u32
    }
}
