//! One pool's place in a ledger.

use std::sync::Arc;

use super::ledger::Rival;
use super::sheet::{GIFT, GIFTED, GOING, PORTABLE, PROMISED, Sheet, Token, WAITING};
use super::voyage::Departures;
use super::{Ledger, MAX_SHARED, SharingError, ledgers};
use crate::raw::{Breaker, Meter, RIVALS, TICKET_STEP, Tally, is_older};
use crate::sys::{AtomicU32, AtomicU64, Nanos, ROOM, Relaxed, SeqCst};
use crate::{Config, Stats, maintenance};

pub(crate) struct Member {
    pub ledger: Arc<Ledger>,
    pub(super) token: Token,
    /// `None` unless its connections move.
    pub(super) departures: Option<Box<Departures>>,
    /// The sheet's `orders` that this pool has carried out.
    obeyed: [AtomicU32; 2],
    /// When its waiters next patrol.
    pub patrol_at: AtomicU64,
    /// The word of another's gift that the last patrol saw. Relaxed: it is only a hint.
    seen_gift: AtomicU64,
    /// 1 if its last permit came with a connection. Relaxed: it is only a hint.
    pub(super) was_sent: AtomicU32,
}

/// What one member asks of all.
#[derive(Clone, Copy)]
pub(crate) enum Order {
    Invalidate,
    Evict,
}

impl Member {
    /// Joins the ledger that `config` names. It has no figure yet.
    pub fn join(config: &Config) -> Result<Self, SharingError> {
        let ledger = ledgers::enter(config)?;
        let Some(token) = take_desk(&ledger).or_else(|| {
            ledger.sweep_now();
            take_desk(&ledger)
        }) else {
            ledgers::exit(&ledger);
            return Err(SharingError(format!("{MAX_SHARED} pools share this name already")));
        };
        let sheet = ledger.sheet();
        // Before the sheet is read, so that no later announcement is lost.
        sheet.gates[token.desk()].store(0, SeqCst);
        sheet.welcomes[token.desk()].store(0, SeqCst);
        sheet.processes[token.desk()].store(ledger.process, Relaxed);
        let obeyed = sheet.orders.each_ref().map(|count| AtomicU32::new(count.load(SeqCst)));
        Ok(Self {
            ledger,
            token,
            departures: config.moving.then(Departures::new),
            obeyed,
            patrol_at: AtomicU64::default(),
            seen_gift: AtomicU64::default(),
            was_sent: AtomicU32::default(),
        })
    }

    pub(super) fn sheet(&self) -> &Sheet {
        self.ledger.sheet()
    }

    pub fn gate(&self) -> &AtomicU32 {
        &self.sheet().gates[self.token.desk()]
    }

    pub fn breaker(&self) -> &Breaker {
        &self.sheet().breaker
    }

    pub fn tally(&self) -> &Tally {
        &self.sheet().tally
    }

    pub fn meter(&self, permit: u32) -> &Meter {
        &self.sheet().meters[permit as usize]
    }

    /// Sets bits in every member's gate, and has the others look.
    pub fn announce(&self, bits: u32) {
        self.ledger.announce(bits, Some(self.token));
    }

    /// Fails if another file has taken this ledger's place.
    pub fn check_file(&self) -> Result<(), SharingError> {
        let overwritten = self.sheet().owner(self.token.desk()) != Some(self.token);
        self.ledger.file.as_ref().map_or(Ok(()), |file| file.check_not_replaced(overwritten))
    }

    /// Others reach a process through its maintenance thread.
    pub fn listen(&self) {
        if self.ledger.file.is_some() {
            maintenance::keep_running();
        }
    }

    // ---- The limit ----

    /// Shows this pool's `max_size`, or 0 once it has closed. The last to write checks again.
    pub fn show_figure(&self, portable: bool, figure: impl Fn() -> u32) {
        let shown = &self.sheet().figures[self.token.desk()];
        while let figure = figure()
            && shown.swap(figure, SeqCst) != figure
        {}
        if let Some(limit) = self.sheet().limit().filter(|_| figure() != 0) {
            self.sheet().last_limit.store(limit | if portable { PORTABLE } else { 0 }, Relaxed);
        }
        self.ledger.limit_changed(self.token);
    }

    pub fn excess(&self) -> u32 {
        self.sheet().excess()
    }

    /// The permits whose surplus resources are being destroyed.
    pub fn going(&self) -> u32 {
        self.sheet().out().filter(|(_, word)| word & GOING != 0).count() as u32
    }

    pub fn set_going(&self, permit: u32, going: bool) {
        let words = [self.token.0, self.token.0 | GOING];
        self.ledger.replace(permit as usize, words[usize::from(!going)], words[usize::from(going)]);
    }

    // ---- Permits ----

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

    // ---- Waiting ----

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

    // ---- Orders and counts ----

    /// The caller then announces it.
    pub fn order(&self, order: Order) {
        self.sheet().orders[order as usize].fetch_add(1, SeqCst);
    }

    /// Runs `action` if there is a new order. Two threads may both run it, so it is given a test,
    /// to make between reading a slot and marking it, that the other has not finished.
    pub fn obey(&self, order: Order, action: impl FnOnce(&dyn Fn() -> bool)) {
        let obeyed = &self.obeyed[order as usize];
        let (before, count) =
            (obeyed.load(SeqCst), self.sheet().orders[order as usize].load(SeqCst));
        if before != count {
            action(&|| obeyed.load(SeqCst) == before);
            let _ = obeyed.compare_exchange(before, count, SeqCst, SeqCst);
        }
    }

    /// The calls of `invalidate` that this pool has acted on.
    pub fn invalidations_obeyed(&self) -> u32 {
        self.obeyed[Order::Invalidate as usize].load(SeqCst)
    }

    pub fn invalidations(&self) -> u32 {
        self.sheet().orders[Order::Invalidate as usize].load(SeqCst)
    }

    pub fn has_orders(&self) -> bool {
        let mut counts = self.sheet().orders.iter().zip(&self.obeyed);
        counts.any(|(given, obeyed)| given.load(SeqCst) != obeyed.load(SeqCst))
    }

    /// Turns a snapshot of this pool into one of all members.
    pub fn widen(&self, stats: &mut Stats) {
        let sheet = self.sheet();
        let idle_here = stats.idle - stats.idle_elsewhere;
        let held = sheet.out().filter(|(_, word)| word & GIFT == 0);
        (stats.idle, stats.in_use) = held.fold((0, 0), |(idle, in_use), (permit, _)| {
            if sheet.meters[permit].is_idle() { (idle + 1, in_use) } else { (idle, in_use + 1) }
        });
        stats.idle_elsewhere = stats.idle.saturating_sub(idle_here);
        stats.max_size = sheet.limit().unwrap_or(stats.max_size);
        let others = sheet.desks().filter(|&desk| desk != self.token.desk());
        stats.waiting =
            others.map(|desk| sheet.waiters(desk)).fold(stats.waiting, u32::saturating_add);
    }
}

fn take_desk(ledger: &Ledger) -> Option<Token> {
    let sheet = ledger.sheet();
    (0..ROOM).filter(|&desk| sheet.owner(desk).is_none()).find_map(|desk| {
        let token = ledger.new_token(desk);
        sheet.desks_used.fetch_max(desk as u32 + 1, SeqCst);
        sheet.owners[desk].compare_exchange(0, token.0, SeqCst, SeqCst).is_ok().then_some(token)
    })
}

impl Drop for Member {
    fn drop(&mut self) {
        self.ledger.clear_desk(self.token.desk());
        self.ledger.free_orphans();
        self.ledger.limit_changed(self.token);
        ledgers::exit(&self.ledger);
    }
}
