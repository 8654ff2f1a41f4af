//! Reporting leases that are held too long. A report takes nothing away.

use std::time::Duration;

use super::chores::LEAKS;
use super::lane::Lane;
use super::op::Stage;
use super::slot::{Kind, Slot};
use super::{Core, Lease, Op, Refusal, Resource, Step};
use crate::sys::{self, Nanos, Relaxed, SeqCst};

/// Where a lease was taken, in its driver's own terms. All zeros is "not known".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Site {
    /// Usually the address of something static.
    pub file: usize,
    /// A line in it.
    pub line: u32,
}

/// A lease that has been held longer than the threshold.
#[derive(Clone, Copy, Debug)]
pub struct Leak {
    /// Where it was taken.
    pub site: Site,
    /// For how long it has been held.
    pub held: Duration,
    /// Which resource it is. Its holder may be using it.
    pub resource: Resource,
}

impl Core {
    /// Relaxed: the site is only ever shown, and either half is valid alone.
    fn note_site(&self, slot: &Slot, site: Site) {
        let extras = self.slots.extras(slot);
        extras.site_file.store(site.file as u64, Relaxed);
        extras.site_line.store(site.line, Relaxed);
    }

    pub(super) fn watch_for_leak(&self, slot: &Slot) {
        if self.config.leak_threshold.is_some() {
            self.note_site(slot, Site::default());
            self.slots.extras(slot).leased_at.store(self.about_now(), SeqCst);
        }
    }

    /// Notes where a lease was taken. It does nothing without a leak threshold.
    ///
    /// # Safety
    /// `lease` must be from this pool.
    pub unsafe fn set_site(&self, lease: Lease, site: Site) -> Result<(), Refusal> {
        self.check_lease(self.lane(), lease.0)?;
        if self.config.leak_threshold.is_some() {
            self.note_site(lease.0.slot(), site);
        }
        Ok(())
    }

    /// When the slot's lease began, and for how long it has been held, if that is too long.
    fn overdue(&self, slot: &Slot) -> Option<(Nanos, Nanos)> {
        let threshold = sys::nanos(self.config.leak_threshold?);
        let since = self.slots.extras(slot).leased_at.load(SeqCst);
        if since == 0 || self.about_now().saturating_sub(since) < threshold {
            return None;
        }
        let held = self.now().saturating_sub(since);
        (held >= threshold).then_some((since, held))
    }

    /// The report of an overdue lease, for the one caller that wins it.
    fn claim_leak(&self, slot: &Slot) -> Option<Leak> {
        let (since, held) = self.overdue(slot)?;
        let extras = self.slots.extras(slot);
        let site = Site {
            file: extras.site_file.load(Relaxed) as usize,
            line: extras.site_line.load(Relaxed),
        };
        let leak = Leak { site, held: Duration::from_nanos(held), resource: slot.resource() };
        extras.leased_at.compare_exchange(since, 0, SeqCst, SeqCst).ok()?;
        self.tally().leaked();
        Some(leak)
    }

    /// As a lease ends: its report, if that is due and nobody has made it.
    pub(super) fn end_leak_watch(&self, slot: &Slot) -> Option<Leak> {
        self.config.leak_threshold?;
        let leak = self.claim_leak(slot);
        self.slots.extras(slot).leased_at.store(0, SeqCst);
        leak
    }

    /// On the maintenance thread. With hooks it reports by itself, since the holder may be stuck.
    pub(super) fn schedule_leak_report(&self, slot: &Slot, owner: u32) {
        if self.overdue(slot).is_none() {
            return;
        }
        if self.has_hooks() {
            self.ask(self.lane(), LEAKS);
        } else {
            self.assign(owner, LEAKS);
        }
    }

    pub(super) fn report_leak(&self, op: &mut Op, lane: &Lane) -> Option<Step> {
        let mine = |slot: &&Slot| {
            let state = slot.state();
            state.kind() == Kind::Leased && (self.has_hooks() || self.may_handle(lane, state))
        };
        let leak = self.slots.iter().filter(mine).find_map(|slot| self.claim_leak(slot))?;
        self.pause(op, lane, Stage::ReportingLeak);
        Some(Step::Leak(leak))
    }
}
