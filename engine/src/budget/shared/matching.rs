//! Choosing which idle connection a waiter gets, where the members have different keys.
//!
//! Each member with a key publishes a [`Tag`], and *offers* each connection that it could send. A
//! waiter's *supplier* is the holder of the newest offer with the waiter's tag. If there is none it
//! is the holder of the oldest offer, whose connection the waiter will close. A holder with another
//! tag than the oldest waiter's sends nothing unless it is the supplier. So the order of the
//! waiters stays as it is.
//!
//! While callers queue no connection stays idle, and most would connect. So if a matching
//! connection is in use, a supplier with another tag *holds back* until its own has been idle for
//! as long as connecting takes. That at most doubles the time that the connection is out of use.
//!
//! # Why no waiter is forgotten
//!
//! A holder that sends nothing *refers* the waiter to its supplier, and wakes that member. Whoever
//! answers a referral or sends a connection then refers the oldest waiter that is left, and whoever
//! holds back sets a timer. A member that leaves a referral unanswered is passed over, and no
//! holder puts one waiter off for longer than [`STALL`].
//!
//! All of this is advice. Whoever receives a connection still checks its facts, so no value of
//! these words can do more than cost a connection or delay a waiter by that long. A member without
//! a tag, such as one of a library that has padding here, sends to any waiter and is sent any
//! connection.

use super::layout::{DemandFlags, MemberId};
use super::member::Member;
use super::segment::RemoteWaiter;
use super::tag::Tag;
use crate::sys::{self, Nanos, Relaxed, SeqCst};

/// A member that has not answered a referral in this time is taken to have been stopped.
const STALL: Nanos = 250_000_000;

/// The longest that a supplier holds back, however long connecting takes.
const LONGEST_HOLD: Nanos = 50_000_000;

/// What a holder does with an idle connection for a waiter.
pub(super) enum Choice {
    Send,
    /// The waiter has been referred to its supplier.
    Keep,
    HoldBackUntil(Nanos),
}

/// An idle connection that its holder could send.
#[derive(Clone, Copy)]
struct Offer {
    holder: MemberId,
    /// Whether the holder has the waiter's tag.
    matches: bool,
    since: Nanos,
}

impl Offer {
    /// The best is the largest. Taking the newest match lets a key's spare connections grow old, so
    /// that they are the first to be closed.
    fn rank(self) -> (bool, Nanos) {
        (self.matches, if self.matches { self.since } else { !self.since })
    }
}

impl Member {
    /// Must precede the member's first demand or permit.
    pub(super) fn publish_tag(&self) {
        if let Some(tag) = self.tag {
            let line = &self.layout().member_lines[self.id.index()];
            line.referred_at.store(0, SeqCst);
            line.tag.store(tag.to_word(self.id), SeqCst);
        }
    }

    fn tag_of(&self, member: MemberId) -> Option<Tag> {
        Tag::in_word(self.layout().member_lines[member.index()].tag.load(SeqCst), member)
    }

    /// Whether this member and `other` both have tags, and those differ.
    fn differs_from(&self, other: MemberId) -> bool {
        self.tag.is_some() && self.tag_of(other).is_some_and(|tag| Some(tag) != self.tag)
    }

    /// Says whether a permit's connection could be sent, for as long as its slot counts as idle.
    /// Relaxed: the change of state that makes the slot idle publishes it.
    pub fn set_offered(&self, permit: u32, is_offered: bool) {
        if self.tag.is_some() {
            let since = if is_offered { sys::now() } else { 0 };
            self.layout().permit_lines[permit as usize].offered_at.store(since, Relaxed);
        }
    }

    /// The supplier's offer for a waiter of `member`.
    fn best_offer(&self, member: MemberId) -> Option<Offer> {
        let (layout, wanted, now) = (self.layout(), self.tag_of(member)?, sys::now());
        let answers = |holder: MemberId| {
            let asked_at = layout.member_lines[holder.index()].referred_at.load(SeqCst);
            asked_at == 0 || now.abs_diff(asked_at) < STALL
        };
        let held = layout.held_permits().filter(|it| it.word == it.holder.0 && it.holder != member);
        let offers = held.filter_map(|permit| {
            let (line, holder) = (&layout.permit_lines[permit.index], permit.holder);
            let since = line.stats.is_idle().then(|| line.offered_at.load(Relaxed))?;
            let tag = self.tag_of(holder).filter(|_| since != 0 && answers(holder))?;
            Some(Offer { holder, matches: tag == wanted, since })
        });
        offers.max_by_key(|offer| offer.rank())
    }

    /// Whether another member offers a connection with this member's tag.
    pub fn has_match_elsewhere(&self) -> bool {
        self.best_offer(self.id).is_some_and(|offer| offer.matches)
    }

    /// Refers a waiter of `member` to its supplier, if that is another member than this one and its
    /// offer passes `test`. Says whether it did.
    fn refer_if(&self, member: MemberId, test: impl Fn(Offer) -> bool) -> bool {
        let offer = self.best_offer(member).filter(|&it| it.holder != self.id && test(it));
        offer.inspect(|offer| self.refer_to(offer.holder)).is_some()
    }

    /// The word is written before the wake-up, and read after it.
    fn refer_to(&self, supplier: MemberId) {
        let referred_at = &self.layout().member_lines[supplier.index()].referred_at;
        let _ = referred_at.compare_exchange(0, sys::now(), SeqCst, SeqCst);
        self.budget.notify(supplier);
    }

    /// Refers this member's new waiter to its supplier, if some holder has another tag. Says
    /// whether it did.
    pub(super) fn refer_own_waiter(&self) -> bool {
        self.has_other_tags() && self.refer_if(self.id, |_| true)
    }

    fn has_other_tags(&self) -> bool {
        self.tag.is_some() && self.layout().held_permits().any(|it| self.differs_from(it.holder))
    }

    /// Decides about the connection of `permit`, and refers the waiter if it has a better supplier.
    pub(super) fn choose(&self, waiter: RemoteWaiter, permit: u32) -> Choice {
        let Some(put_off_at) = self.may_put_off(waiter) else { return Choice::Send };
        if self.refer_if(waiter.member, |_| true) {
            return Choice::Keep;
        }
        let layout = self.layout();
        // A holder that keeps using its connection renews its offer, hence the other time.
        let since = layout.permit_lines[permit as usize].offered_at.load(Relaxed).min(put_off_at);
        let until = since + layout.counters.mean_creation_time().min(LONGEST_HOLD);
        match sys::now() < until && self.has_match_in_use(waiter.member) {
            true => Choice::HoldBackUntil(until),
            false => Choice::Send,
        }
    }

    fn has_match_in_use(&self, member: MemberId) -> bool {
        let (layout, wanted) = (self.layout(), self.tag_of(member));
        let mut matches = layout.held_permits().filter(|it| self.tag_of(it.holder) == wanted);
        matches.any(|permit| !layout.permit_lines[permit.index].stats.is_idle())
    }

    /// Refers a waiter to the holder of a matching connection, in place of freeing a permit for it.
    /// Says whether it did.
    pub(super) fn defers_to_match(&self, waiter: RemoteWaiter) -> bool {
        self.may_put_off(waiter).is_some() && self.refer_if(waiter.member, |offer| offer.matches)
    }

    /// When this member first put the waiter off, if it may do so now.
    fn may_put_off(&self, waiter: RemoteWaiter) -> Option<Nanos> {
        let now = self.differs_from(waiter.member).then(sys::now)?;
        let demand = waiter.demand & !DemandFlags::MET.bits();
        if self.put_off_demand.swap(demand, Relaxed) != demand {
            self.put_off_at.store(now, Relaxed);
        }
        Some(self.put_off_at.load(Relaxed)).filter(|&at| now.saturating_sub(at) < STALL)
    }

    /// Must follow the sending of a connection. The next waiter's supplier may be asleep, having
    /// kept its connection from the last one.
    pub fn refer_next_waiter(&self) {
        let oldest = || self.budget.oldest_waiter(None, DemandFlags::MET);
        let waiter = self.has_other_tags().then(oldest).flatten();
        if let Some(offer) = waiter.and_then(|waiter| self.best_offer(waiter.member)) {
            self.refer_to(offer.holder);
        }
    }

    /// Says whether a waiter has been referred to this member. If so the caller sends what it may,
    /// and then calls [`refer_oldest_waiter`](Self::refer_oldest_waiter).
    pub fn take_referral(&self) -> bool {
        let referred_at = &self.layout().member_lines[self.id.index()].referred_at;
        self.tag.is_some() && referred_at.load(SeqCst) != 0 && referred_at.swap(0, SeqCst) != 0
    }

    /// Passes a referral on, for the same reason.
    pub fn refer_oldest_waiter(&self) {
        let Some(waiter) = self.budget.oldest_waiter(None, DemandFlags::MET) else { return };
        if !self.refer_if(waiter.member, |_| true) && self.tag_of(waiter.member).is_none() {
            self.ask_all_holders();
        }
    }
}
