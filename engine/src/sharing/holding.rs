//! A member's permits: taking them, freeing them, and gifts.

use super::Member;
use super::ledger::Rival;
use super::sheet::{GIFT, GIFTED, GOING, Token};
use crate::raw::is_older;
use crate::sys::{Relaxed, SeqCst};

impl Member {
    /// Takes a permit for the waiter with `ticket`, or for a newcomer, once older rivals have theirs.
    pub fn take(&self, ticket: Option<u64>) -> Option<u32> {
        let permit = loop {
            if let Some(gift) = ticket.and_then(|_| self.open_gift(self.token.0)) {
                break gift;
            }
            let rival = self.ledger.oldest(Some(self.token), GIFTED);
            match rival.filter(|rival| ticket.is_none_or(|ticket| is_older(rival.want, ticket))) {
                Some(rival) => self.ledger.give(rival).then_some(())?,
                None => break self.ledger.claim(self.token.0)?,
            }
        };
        self.listen();
        if self.departures.is_some() {
            self.was_sent.store(0, Relaxed);
        }
        Some(permit as u32)
    }

    fn open_gift(&self, into: u64) -> Option<usize> {
        let gift = self.token.0 | GIFT;
        let mut gifts = self.sheet().out().filter(|&(_, word)| word == gift);
        gifts.find(|&(permit, _)| self.ledger.replace(permit, gift, into)).map(|it| it.0)
    }

    /// The caller then serves the queue.
    pub fn free(&self, permit: u32) {
        let sheet = self.sheet();
        if sheet.tried.load(SeqCst) != 0 {
            sheet.tried.store(0, SeqCst);
        }
        let mine = |word| (Token::in_word(word) == Some(self.token)).then_some(0);
        let _ = sheet.holders[permit as usize].fetch_update(SeqCst, SeqCst, mine);
    }

    /// With no waiter left here: passes gifts and free permits on to the rivals.
    pub fn pass_on(&self) {
        while self.open_gift(0).is_some() {}
        self.ledger.dispense(Some(self.token));
    }

    /// On a patrol: takes back a gift that has lain unopened since the last. Its member has been
    /// stopped, and is passed over until it looks again.
    pub fn reclaim_gift(&self) {
        let sheet = self.sheet();
        let mut gifts = sheet.out().filter(|&(_, word)| word & GIFT != 0);
        let gift = gifts.find(|&(_, word)| Token::in_word(word) != Some(self.token));
        let seen = self.seen_gift.swap(gift.map_or(0, |gift| gift.1), Relaxed);
        if let Some((permit, word)) = gift.filter(|gift| gift.1 == seen)
            && self.ledger.replace(permit, word, 0)
        {
            let token = Token(word & !GIFT);
            self.ledger.flag(Rival { token, want: sheet.wants[token.desk()].load(SeqCst) }, GIFTED);
            self.ledger.ring(token);
        }
    }

    /// The permits whose surplus resources are being destroyed.
    pub fn going(&self) -> u32 {
        self.sheet().out().filter(|(_, word)| word & GOING != 0).count() as u32
    }

    pub fn set_going(&self, permit: u32, going: bool) {
        let words = [self.token.0, self.token.0 | GOING];
        self.ledger.replace(permit as usize, words[usize::from(!going)], words[usize::from(going)]);
    }
}
