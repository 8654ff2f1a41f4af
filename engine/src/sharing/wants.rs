//! A member's oldest waiter: showing it, calling for permits, and promises to rivals.

use super::Member;
use super::ledger::Rival;
use super::sheet::{GIFT, GIFTED, PROMISED, Token, WAITING};
use crate::raw::{RIVALS, TICKET_STEP, is_older};
use crate::sys::{Nanos, Relaxed, SeqCst};

impl Member {
    pub fn draw_ticket(&self) -> u64 {
        self.sheet().next_ticket.fetch_add(TICKET_STEP, Relaxed) & !(TICKET_STEP - 1)
    }

    pub fn show_waiting_since(&self, time: Nanos) {
        let shown = &self.sheet().waiting_since[self.token.desk()];
        if shown.load(Relaxed) != time {
            shown.store(time, Relaxed);
        }
    }

    /// Shows the ticket of this pool's oldest waiter, and says whether that changed anything. The
    /// caller then looks for a permit, a gift included.
    pub fn show_want(&self, ticket: Option<u64>, keep_promise: bool) -> bool {
        let want = ticket.map_or(0, |ticket| ticket | WAITING);
        let kept = if keep_promise { want | PROMISED } else { want };
        let show = |shown| (shown != want && shown != kept).then_some(want);
        self.sheet().wants[self.token.desk()].fetch_update(SeqCst, SeqCst, show).is_ok()
    }

    /// Tells the others that hold permits that they have a rival. Those with an idle slot may be
    /// asleep, so it rings them. A release marks its meter and then reads its gate.
    pub fn call_for_permits(&self) {
        self.call(usize::MAX);
    }

    /// A new waiter's call. Where connections move any holder will do, so it rings only one for
    /// each member that waits. Of two that begin together, one counts the other. If a holder has
    /// stopped, or its slot cannot move, the waiter's first patrol rings them all.
    pub fn call_for_a_waiter(&self) {
        if self.departures.is_none() || self.was_sent.load(Relaxed) == 0 {
            return self.call_for_permits();
        }
        let sheet = self.sheet();
        self.call(sheet.desks().filter(|&desk| sheet.wants[desk].load(SeqCst) != 0).count());
    }

    fn call(&self, mut idle_to_ring: usize) {
        for (permit, word) in self.sheet().out() {
            if let Some(holder) = Token::in_word(word).filter(|&it| it != self.token) {
                self.ledger.alert(holder, RIVALS);
                if word & GIFT != 0 {
                    self.ledger.ring(holder);
                } else if idle_to_ring > 0 && self.sheet().meters[permit].is_idle() {
                    self.ledger.ring(holder);
                    idle_to_ring -= 1;
                }
            }
        }
    }

    /// After a refused try: asks for one of the others' idle slots, if there is any.
    pub fn call_for_a_try(&self) {
        let sheet = self.sheet();
        let mut others = sheet.out().filter(|&(_, word)| Token::in_word(word) != Some(self.token));
        if others.any(|(permit, word)| word & GIFT == 0 && sheet.meters[permit].is_idle()) {
            sheet.tried.store(1, SeqCst);
            self.call_for_permits();
        }
    }

    /// Whether anybody else needs a permit that nobody has promised it.
    pub fn has_rivals(&self) -> bool {
        self.sheet().tried.load(SeqCst) != 0
            || self.ledger.oldest(Some(self.token), GIFTED | PROMISED).is_some()
    }

    /// Undertakes to give up a resource for a rival that is older than `ticket`, if there is one.
    /// One that `could_move` is not given up for a rival that would take it as it is.
    pub fn promise(&self, ticket: Option<u64>, could_move: bool) -> bool {
        self.promise_if(ticket, |rival| !could_move || !self.is_welcomed_by(rival)).is_some()
            || ticket.is_none() && self.sheet().tried.swap(0, SeqCst) != 0
    }

    /// Promises the oldest rival something, if it is older than `ticket` and passes `test`.
    pub(super) fn promise_if(
        &self,
        ticket: Option<u64>,
        test: impl Fn(Rival) -> bool,
    ) -> Option<Rival> {
        loop {
            let rival = self.ledger.oldest(Some(self.token), GIFTED | PROMISED)?;
            if ticket.is_some_and(|ticket| is_older(ticket, rival.want)) || !test(rival) {
                return None;
            } else if self.ledger.flag(rival, PROMISED) {
                return Some(rival);
            }
        }
    }
}
