//! Changing the budget of a running pool.

use super::Core;
use super::gate::OVER;
use super::slot::Kind;
use super::tally::Reason;
use crate::{Config, ConfigError};

impl Core {
    /// Changes the budget. A surplus is retired: idle slots now, and leased ones on return.
    pub fn resize(&self, max_size: u32) -> Result<(), ConfigError> {
        Config::check_sizes(self.config.min_size, max_size)?;
        self.budget.set_limit(max_size);
        self.mirror_excess();
        let surplus = self.surplus() as usize;
        self.slots.iter().filter_map(|slot| self.doom(slot, Reason::Evict)).take(surplus).count();
        self.serve_permits(self.lane());
        Ok(())
    }

    pub(super) fn mirror_excess(&self) {
        self.gate.mirror(OVER, || self.budget.excess() > 0);
    }

    /// Permits over the limit that are not on their way back yet. Under a race it errs on the
    /// high side, which costs a resource and never the cap.
    pub(super) fn surplus(&self) -> u32 {
        let excess = self.budget.excess();
        let kinds = self.slots.iter().map(|slot| slot.state().kind());
        let going = kinds.filter(|kind| matches!(kind, Kind::Doomed | Kind::Destroying));
        excess - going.take(excess as usize).count() as u32
    }
}
