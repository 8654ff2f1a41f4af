//! The fast path: an acquire from the caller's own lane, and a release, with nothing to create,
//! destroy or wait for.
//!
//! Each changes the slot's state, with a plain store in a biased lane and otherwise with a
//! compare-and-swap, and stores to the slot's statistics. Whatever could stand in the way is a bit
//! in one of two words: the pool's flags, or the events of the thread's parker.
//!
//! A *plain* pool has no lifetime and no test on acquire or release, and lends its newest slot
//! first. Its fast path is one call each way. Any other pool's is in parts, between which the
//! driver runs the tests. That one also barges and hands over, if nothing but waiters stands in the
//! way.

use super::Core;
use super::op::{Lease, Op, Stage, Step};
use super::release::Passed;
use super::worker::ThreadHandle;
use crate::slots::{Freshness, Lane, Returned, Slot, SlotClaim};
use crate::sys::likely;
use crate::types::{Form, PoolFlags, Test};

/// How far a fast release got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[repr(u8)]
pub enum FastRelease {
    /// The release is complete.
    Done,
    /// The slot is idle, but a waiter or a `close` may have missed it, or the lane has earned its
    /// bias. Call [`Core::finish_release`].
    Unfinished,
    /// Nothing happened. Call [`Core::release`].
    Declined,
}

#[inline(always)]
fn is_not_expiring(slot: &Slot) -> bool {
    slot.freshness() > Freshness::EXPIRING
}

impl From<Returned> for FastRelease {
    #[inline(always)]
    fn from(returned: Returned) -> Self {
        match returned {
            Returned::Yes => Self::Done,
            Returned::Unsettled => Self::Unfinished,
            Returned::No => Self::Declined,
        }
    }
}

/// The calling thread's lane in a plain pool, while that thread has no chores.
#[derive(Clone, Copy)]
pub struct PlainLane<'a>(&'a Core, &'a Lane);

impl PlainLane<'_> {
    /// Leases the newest idle slot, if nothing stands in the way. Otherwise call [`Core::acquire`].
    #[inline(always)]
    pub fn acquire(self) -> Option<Lease> {
        let claim = self.1.lease_newest(|| self.0.flags.is_clear(), |_| true)?;
        claim.slot().stats().count_use();
        Some(Lease(claim))
    }

    /// As [`release`](Self::release), but it declines unless the lane is biased, and is small
    /// enough to be inlined wherever a lease is dropped.
    ///
    /// # Safety
    /// `lease` must be from this pool.
    #[inline(always)]
    pub unsafe fn release_biased(self, lease: Lease) -> FastRelease {
        self.1.return_biased(|| self.0.flags.is_clear(), lease.0).into()
    }

    /// Takes a lease back, if nothing stands in the way.
    ///
    /// # Safety
    /// `lease` must be from this pool.
    #[inline(always)]
    pub unsafe fn release(self, lease: Lease) -> FastRelease {
        self.1.return_lease(|| self.0.flags.is_clear(), lease.0).into()
    }
}

impl Core {
    /// The caller's lane, if the pool is plain and of this form, and the caller has no chores. If
    /// not, try the fast path of any pool.
    #[inline(always)]
    pub fn plain_lane(&self, thread: ThreadHandle, form: Form) -> Option<PlainLane<'_>> {
        let lane = thread.plain_lane_in(self, form)?;
        likely(!lane.parker.events().intersects(form.chore_events()))
            .then_some(PlainLane(self, lane))
    }

    /// Whether an acquire has to test the resource.
    #[inline(always)]
    pub fn validates(&self) -> bool {
        self.config.validate
    }

    /// Whether a release has to test the resource.
    #[inline(always)]
    pub fn resets(&self) -> bool {
        self.config.reset
    }

    /// The caller's lane, if it has one and no chores.
    #[inline(always)]
    fn lane_without_chores(&self, thread: ThreadHandle) -> Option<&Lane> {
        thread.lane_in(self).filter(|lane| likely(!lane.must_do_chores()))
    }

    /// Takes the caller's next idle slot in any pool, if nothing stands in the way. The caller
    /// validates it if the pool does that, and then calls [`confirm_fast`](Self::confirm_fast).
    #[inline(always)]
    pub fn claim_fast(&self, thread: ThreadHandle) -> Option<Lease> {
        let lane = self.lane_without_chores(thread)?;
        match lane.lease_next(|| self.flags.is_clear(), is_not_expiring) {
            Some(claim) => Some(Lease(claim)),
            None if self.flags.has_only_waiters() => self.barge(lane),
            None => None,
        }
    }

    #[inline(never)]
    fn barge(&self, lane: &Lane) -> Option<Lease> {
        self.may_barge(lane)?.then(|| lane.lease_newest(|| true, is_not_expiring))?.map(Lease)
    }

    /// Completes an acquire that [`claim_fast`](Self::claim_fast) began. This is a lease's one look
    /// at the clock. If it declines, call [`Core::acquire_claimed`].
    ///
    /// # Safety
    /// `lease` must be from this pool.
    #[inline(always)]
    pub unsafe fn confirm_fast(&self, Lease(claim): Lease) -> bool {
        let slot = claim.slot();
        // Only a test takes time enough for the slot or the pool to change.
        let is_unchanged = || slot.state() == claim.state && !self.flags.has(PoolFlags::OBSTACLES);
        let is_fit = likely(self.is_fresh(slot)) && likely(!self.validates() || is_unchanged());
        if is_fit {
            slot.stats().count_use();
        }
        is_fit
    }

    /// Whether a resource is surely within its lifetime.
    #[inline(always)]
    pub(super) fn is_fresh(&self, slot: &Slot) -> bool {
        slot.freshness().lasts(|| self.clock.coarse_seconds())
    }

    /// Whether a lease's resource is likely to be kept. If so, the caller resets it if the pool
    /// does that, and then calls [`release_fast`](Self::release_fast). If either fails it calls
    /// [`Core::release_tested`], and if this declines [`Core::release`].
    ///
    /// # Safety
    /// `lease` must be from this pool.
    #[inline(always)]
    pub unsafe fn may_release_fast(&self, Lease(claim): Lease) -> bool {
        let slot = claim.slot();
        let is_kept = || !self.flags.has(PoolFlags::OBSTACLES) && slot.state() == claim.state;
        likely(is_not_expiring(slot)) && likely(!self.resets() || is_kept())
    }

    /// Outdates every copy of one of the caller's own leases, so that none is reset twice.
    ///
    /// # Safety
    /// `lease` must be from this pool.
    #[inline(always)]
    pub unsafe fn renew_fast(&self, thread: ThreadHandle, lease: Lease) -> Option<Lease> {
        thread.lane_in(self)?.renew(lease.0).map(Lease)
    }

    /// Returns a lease to the caller's lane, if nothing stands in the way.
    /// [`may_release_fast`](Self::may_release_fast) comes first.
    ///
    /// # Safety
    /// `lease` must be from this pool.
    #[inline(always)]
    pub unsafe fn release_fast(&self, thread: ThreadHandle, lease: Lease) -> FastRelease {
        // The resource may have expired, or have been invalidated, during its reset.
        let may_keep = |_: &&Lane| !self.resets() || is_not_expiring(lease.0.slot());
        let Some(lane) = self.lane_without_chores(thread).filter(may_keep) else {
            return FastRelease::Declined;
        };
        match lane.return_lease(|| self.flags.is_clear(), lease.0) {
            Returned::No if self.flags.has_only_waiters() => self.release_to_waiters(lane, lease),
            returned => returned.into(),
        }
    }

    /// The fast path in steps: begins an acquire or a release with its test, during which the slot
    /// stays `Leased`.
    #[inline]
    pub(super) fn begin_test(&self, op: &mut Op, Lease(claim): Lease, test: Test) -> Step {
        op.stage = Stage::Testing(claim, test);
        Step::Test(test, claim.slot().resource())
    }

    /// Ends an operation whose [test](Self::begin_test) has passed. If that fails, it gives the
    /// claim with which to go on.
    #[inline]
    pub(super) fn end_test(
        &self,
        lane: &Lane,
        claim: SlotClaim,
        test: Test,
    ) -> Result<Step, SlotClaim> {
        // SAFETY: an operation holds only its own pool's slots.
        unsafe {
            if test == Test::Validate {
                // A copy of the operation must not get the lease too.
                let lease = Lease(lane.renew(claim).ok_or(claim)?);
                return self.confirm_fast(lease).then_some(Step::Leased(lease)).ok_or(lease.0);
            }
            match self.release_fast(ThreadHandle::current(), Lease(claim)) {
                FastRelease::Done => {}
                FastRelease::Unfinished => self.finish_release(),
                FastRelease::Declined => return Err(claim),
            }
        }
        Ok(Step::Done)
    }

    #[inline(never)]
    fn release_to_waiters(&self, lane: &Lane, Lease(claim): Lease) -> FastRelease {
        let may_use = self.slots.may_use(lane, claim.state.lane());
        if !may_use || !claim.state.is_plain_lease() || claim.slot().state() != claim.state {
            return FastRelease::Declined;
        }
        match self.pass_on(lane, claim) {
            Passed::On if !lane.must_do_chores() => FastRelease::Done,
            Passed::On => FastRelease::Unfinished,
            // A waiter of this thread's has left, and the next needs the slot to be shed.
            Passed::OutOfReach(granted) if granted.state != claim.state => {
                self.put_idle(lane, granted);
                FastRelease::Unfinished
            }
            Passed::OutOfReach(_) | Passed::Outdated => FastRelease::Declined,
        }
    }
}
