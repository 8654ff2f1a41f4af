//! One pool's place in a ledger.

use std::sync::Arc;

use super::sheet::{GIFT, PORTABLE, Sheet, Token};
use super::voyage::Departures;
use super::{Ledger, MAX_SHARED, SharingError, ledgers};
use crate::raw::{Breaker, Meter, Tally};
use crate::sys::{AtomicU32, AtomicU64, ROOM, Relaxed, SeqCst};
use crate::{Config, Stats, maintenance};

pub(crate) struct Member {
    pub ledger: Arc<Ledger>,
    pub(super) token: Token,
    /// `None` unless its connections move.
    pub(super) departures: Option<Box<Departures>>,
    /// The sheet's `orders` that this pool has carried out.
    pub(super) obeyed: [AtomicU32; 2],
    /// When its waiters next patrol.
    pub patrol_at: AtomicU64,
    /// The word of another's gift that the last patrol saw. Relaxed: it is only a hint.
    pub(super) seen_gift: AtomicU64,
    /// 1 if its last permit came with a connection. Relaxed: it is only a hint.
    pub(super) was_sent: AtomicU32,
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
