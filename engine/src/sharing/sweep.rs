//! Taking back what dead processes had.

use super::Ledger;
use super::sheet::Token;
use crate::raw::ALERTS;
use crate::sys::{self, Nanos, SeqCst};

/// Asking the kernel about a member takes about a microsecond. Beyond the first few, each puts off
/// the next sweep by a hundred times that, so all sweeps together take about 1 % of a core.
const FEW: u64 = 4;
const GAP_FOR_EACH: Nanos = 100_000;
const MAX_GAP: Nanos = 50_000_000;

impl Ledger {
    /// Looks for the dead, unless somebody has just done so. Says whether it found any.
    pub fn sweep(&self) -> bool {
        if self.file.is_none() {
            return false;
        }
        let sheet = self.sheet();
        let (now, next) = (sys::now(), sheet.next_sweep.load(SeqCst));
        // A time further ahead is from before a reboot, or from another clock's namespace.
        if now < next && next <= now + MAX_GAP {
            return false;
        }
        let others = sheet.members().filter(|member| member.seat() != self.seat()).count() as u64;
        let gap = (others.saturating_sub(FEW) * GAP_FOR_EACH).min(MAX_GAP);
        sheet.next_sweep.store(now + gap, SeqCst);
        self.sweep_now()
    }

    pub(super) fn sweep_now(&self) -> bool {
        let Some(file) = &self.file else { return false };
        self.bury(|seat| seat != file.seat && !file.is_taken(seat))
    }

    /// Removes the members whose seats are `dead`. A token is made only under its seat's lock, and
    /// is read here before the lock is tested, so a seat's next process is never taken for dead.
    pub(super) fn bury(&self, dead: impl Fn(u32) -> bool) -> bool {
        let sheet = self.sheet();
        let mut any = false;
        for desk in sheet.desks() {
            // Owning the desk meanwhile keeps a slow sweep from clearing its next member's.
            if let word @ 1.. = sheet.owners[desk].load(SeqCst)
                && dead(Token(word).seat())
                && let own = self.new_token(desk).0
                && sheet.owners[desk].compare_exchange(word, own, SeqCst, SeqCst).is_ok()
            {
                self.clear_desk(desk);
                any = true;
            }
        }
        any |= self.free_orphans();
        if any {
            // It may have died half-way through an announcement.
            self.announce(ALERTS, None);
            self.dispense(None);
        }
        any
    }

    /// Only the desk's owner may call this.
    pub(super) fn clear_desk(&self, desk: usize) {
        let sheet = self.sheet();
        sheet.wants[desk].store(0, SeqCst);
        sheet.figures[desk].store(0, SeqCst);
        sheet.owners[desk].store(0, SeqCst);
    }

    /// Frees the permits that name a former member. No token is ever used twice.
    pub(super) fn free_orphans(&self) -> bool {
        let sheet = self.sheet();
        let is_member = |token: Token| sheet.owner(token.desk()) == Some(token);
        let orphans = sheet.out().filter(|&(_, word)| !Token::in_word(word).is_some_and(is_member));
        orphans.filter(|&(permit, word)| self.replace(permit, word, 0)).count() > 0
    }
}
