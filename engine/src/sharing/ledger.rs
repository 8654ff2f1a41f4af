//! A process's hold on a sheet, and what it can do there for any member.

use std::os::fd::RawFd;

use super::Scope;
use super::file::PoolFile;
use super::format;
use super::parcel::{self, Delivery};
use super::sheet::{GIFT, GIFTED, Sheet, Token, WAITING};
use crate::maintenance;
use crate::raw::{NEWS, OVER, is_older};
use crate::sys::{Mapping, Relaxed, SeqCst, Wire};

/// Another member's oldest waiter.
#[derive(Clone, Copy)]
pub(super) struct Rival {
    pub token: Token,
    pub want: u64,
}

pub(crate) struct Ledger {
    /// The same for every member, and too large to be an unnamed pool's.
    pub id: u64,
    /// As much of its name as a file keeps.
    pub(super) name: Box<[u8]>,
    pub(super) process: u32,
    /// A [`Sheet`] at its end.
    mapping: Mapping,
    /// `None` in process scope.
    pub(super) file: Option<PoolFile>,
}

/// Below 2^53, so that it stays exact in JSON.
pub(super) fn id_of(digest: [u8; 32], scope: Scope) -> u64 {
    let hash = u64::from_le_bytes(std::array::from_fn(|at| digest[at])) >> 13;
    hash | 1 << if scope == Scope::Host { 52 } else { 51 }
}

impl Ledger {
    /// # Safety
    /// The mapping must end with a [`Sheet`].
    pub(super) unsafe fn new(
        digest: [u8; 32],
        name: &[u8],
        mapping: Mapping,
        file: Option<PoolFile>,
    ) -> Self {
        let id = id_of(digest, if file.is_some() { Scope::Host } else { Scope::Process });
        Self { id, name: format::shown(name).into(), process: std::process::id(), mapping, file }
    }

    pub fn unqueued(&self) -> u64 {
        self.sheet().unqueued()
    }

    pub(super) fn sheet(&self) -> &Sheet {
        // SAFETY: by `new`'s contract. A sheet is all atomic integers, so any bytes are valid, and
        // anybody may write them.
        unsafe { &*self.mapping.tail() }
    }

    pub(super) fn seat(&self) -> u32 {
        self.file.as_ref().map_or(0, |file| file.seat)
    }

    pub(super) fn new_token(&self, desk: usize) -> Token {
        Token::new(self.sheet().next_serial.fetch_add(1, Relaxed), self.seat(), desk)
    }

    /// Takes a free permit for `word`. A race with a shrink can take one too many, so whoever
    /// fills it counts again first.
    pub(super) fn claim(&self, word: u64) -> Option<usize> {
        let sheet = self.sheet();
        let limit = sheet.limit()? as usize;
        let mut permits = 0..if sheet.out().count() < limit { limit } else { 0 };
        permits.find(|&permit| {
            sheet.holders[permit].load(SeqCst) == 0 && {
                sheet.permits_used.fetch_max(permit as u32 + 1, SeqCst);
                self.replace(permit, 0, word)
            }
        })
    }

    pub(super) fn replace(&self, permit: usize, from: u64, to: u64) -> bool {
        self.sheet().holders[permit].compare_exchange(from, to, SeqCst, SeqCst).is_ok()
    }

    /// The oldest waiter of any member but `except` that has none of `flags`.
    pub(super) fn oldest(&self, except: Option<Token>, flags: u64) -> Option<Rival> {
        let sheet = self.sheet();
        let rival = |desk: usize| {
            let want = sheet.wants[desk].load(SeqCst);
            let token = (want & (WAITING | flags) == WAITING).then(|| sheet.owner(desk))??;
            (Some(token) != except && token.desk() == desk).then_some(Rival { token, want })
        };
        let older = |a: Rival, b: Rival| if is_older(b.want, a.want) { b } else { a };
        sheet.desks().filter_map(rival).reduce(older)
    }

    /// Adds a flag to a want, unless that has moved on to another waiter or has the flag.
    pub(super) fn flag(&self, rival: Rival, flag: u64) -> bool {
        let add = |want: u64| {
            ((want ^ rival.want) >> 24 == 0 && want & (WAITING | flag) == WAITING)
                .then_some(want | flag)
        };
        self.sheet().wants[rival.token.desk()].fetch_update(SeqCst, SeqCst, add).is_ok()
    }

    /// Reserves a free permit for a rival. False if there is none.
    pub(super) fn give(&self, rival: Rival) -> bool {
        let gift = rival.token.0 | GIFT;
        let Some(permit) = self.claim(gift) else { return false };
        // A member that leaves clears its desk, and then looks for gifts.
        if self.sheet().owner(rival.token.desk()) == Some(rival.token) {
            self.flag(rival, GIFTED);
            self.ring(rival.token);
        } else {
            self.replace(permit, gift, 0);
        }
        true
    }

    /// Gives free permits to the members that wait, oldest first.
    pub(super) fn dispense(&self, except: Option<Token>) {
        while self.oldest(except, GIFTED).is_some_and(|rival| self.give(rival)) {}
    }

    /// Sets bits in a member's gate, which sends its next call down the slow path.
    pub(super) fn alert(&self, member: Token, bits: u32) {
        let gate = &self.sheet().gates[member.desk()];
        if gate.load(SeqCst) & bits != bits {
            gate.fetch_or(bits, SeqCst);
        }
    }

    /// Alerts every member, and rings those that have a permit or a waiter to see to, but for the
    /// caller's own.
    pub(super) fn announce(&self, bits: u32, own: Option<Token>) {
        let sheet = self.sheet();
        sheet.members().for_each(|member| self.alert(member, bits | NEWS));
        let waiting = sheet.members().filter(|it| sheet.wants[it.desk()].load(SeqCst) != 0);
        let holding = sheet.out().filter_map(|(_, word)| Token::in_word(word));
        waiting.chain(holding).filter(|&it| Some(it) != own).for_each(|member| self.ring(member));
    }

    /// Follows any change of the limit.
    pub(super) fn limit_changed(&self, by: Token) {
        if self.sheet().excess() > 0 {
            self.announce(OVER, Some(by));
        }
        self.dispense(None);
    }

    /// Has a member's maintenance thread look at the sheet.
    pub(super) fn ring(&self, member: Token) {
        self.alert(member, NEWS);
        let Some(file) = self.file.as_ref().filter(|file| file.seat != member.seat()) else {
            return maintenance::wake_by(0);
        };
        // One datagram is enough, and those that a stopped process leaves unread are charged to
        // their sender. Noting it only afterwards means that a death here silences nobody.
        let seat = &self.sheet().seats[member.seat() as usize % self.sheet().seats.len()];
        let turn = seat.heard.load(SeqCst).wrapping_add(1);
        if seat.rung.load(SeqCst) != turn && file.ring(member.seat()) {
            seat.rung.store(turn, SeqCst);
        }
    }

    /// What other processes make readable.
    pub fn doorbell(&self) -> Option<RawFd> {
        self.file.as_ref().map(PoolFile::doorbell)
    }

    /// Silences the doorbell, and gives what was sent to it. The caller then looks at every member.
    pub fn answer(&self, mut deliver: impl FnMut(Delivery)) {
        let Some(file) = &self.file else { return };
        let mut bytes = [0; parcel::LONGEST];
        while let Some((length, descriptor)) = file.receive(&mut bytes) {
            Delivery::read(&bytes[..length], descriptor.and_then(Wire::received)).map(&mut deliver);
        }
        self.sheet().seats[file.seat as usize].heard.fetch_add(1, SeqCst);
    }
}
