//! Whether a pool is a member of a ledger, and so where its gate, breaker and counters are.

use std::ptr;
use std::sync::atomic::AtomicPtr;

use super::{Breaker, Core, Tally};
use crate::SharingError;
use crate::sharing::Member;
use crate::sys::SeqCst;

/// Empty in an unnamed pool, and in a fork child until it joins anew. Loom leaves it out.
#[derive(Default)]
pub(super) struct Membership(AtomicPtr<Member>);

impl Membership {
    /// Leaks the parent's place, in a fork child.
    pub fn forget(&self) {
        self.0.store(ptr::null_mut(), SeqCst);
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        let member = *self.0.get_mut();
        if !member.is_null() {
            // SAFETY: it came from `Box::into_raw`, and the pool is gone.
            drop(unsafe { Box::from_raw(member) });
        }
    }
}

impl Core {
    #[inline]
    pub(super) fn member(&self) -> Option<&Member> {
        // SAFETY: a member that was published is freed only with the pool.
        unsafe { self.membership.0.load(SeqCst).as_ref() }
    }

    /// False only for a named pool that a fork child cannot join anew.
    #[inline]
    pub(super) fn reach_budget(&self) -> bool {
        self.config.name.is_none() || self.member().is_some() || self.join_ledger().is_ok()
    }

    #[cold]
    pub(super) fn join_ledger(&self) -> Result<(), SharingError> {
        // Two threads of a fork child may both get here. The registry's lock settles which stays.
        let member = Box::new(Member::join(&self.config)?);
        let turn = crate::registry::lock();
        if self.member().is_some() {
            drop(turn);
            return Ok(());
        }
        let member = Box::into_raw(member);
        // SAFETY: the member keeps its ledger mapped, and is freed only with the pool.
        unsafe { self.gate.move_to(Some((*member).gate())) };
        self.membership.0.store(member, SeqCst);
        drop(turn);
        self.show_figure();
        self.mirror_breaker();
        Ok(())
    }

    /// Why an acquire was refused as [`Unshared`](super::Refusal::Unshared).
    pub fn sharing_error(&self) -> SharingError {
        let result = self.member().map_or_else(|| self.join_ledger(), Member::check_file);
        result.err().unwrap_or_else(|| SharingError("the pool's file was out of reach".into()))
    }

    /// Tells the other members this pool's `max_size`, or that it has closed.
    pub(super) fn show_figure(&self) {
        if let Some(member) = self.member() {
            let is_out = || self.is_closed() || self.config.is_remote;
            member.show_figure(self.portable, || if is_out() { 0 } else { self.budget.read().1 });
        }
    }

    #[inline]
    pub(super) fn breaker(&self) -> &Breaker {
        self.member().map_or(&self.own_breaker, Member::breaker)
    }

    #[inline]
    pub(super) fn tally(&self) -> &Tally {
        self.member().map_or(&self.own_tally, Member::tally)
    }
}
