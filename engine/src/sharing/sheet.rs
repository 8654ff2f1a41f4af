//! What members share. In host scope this is the file's format: a change needs a new
//! [`VERSION`](super::format::VERSION). All zeros is an empty sheet, but a file's serials start at 1, so
//! that one which has been wiped is known.

use std::ops::Deref;
// Relaxed, and left out by loom: they are only ever shown.
use std::sync::atomic as notes;

use crate::raw::{Breaker, Meter, Tally, waiters_in};
use crate::sys::{AtomicU32, AtomicU64, ROOM, SeqCst};

/// Names a member for as long as it is one: `1 << 63 | serial << 26 | seat << 14 | desk << 2`,
/// with 35 bits of the serial.
/// The seat is its process's, and the desk is its own place in the sheet's columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Token(pub u64);

// A permit's word is 0, or a token with these flags.
//
// | Word             | Meaning                         | Who may leave it                               |
// |------------------|---------------------------------|------------------------------------------------|
// | 0                | free                            | any member, for itself or as a gift            |
// | token + GIFT     | reserved for a member's queue   | that member, or a patrol that finds it stopped |
// | token            | held                            | that member; anybody, once it is no member     |
// | token + GOING    | held, by a surplus on its way   | likewise                                       |
// | token + LEAVING  | it is sending the connection    | likewise, and whoever receives that            |
// | token + ARRIVING | the connection is in its socket | that member; anybody, once it is no member     |
pub(super) const GIFT: u64 = 1;
pub(super) const GOING: u64 = 2;
pub(super) const LEAVING: u64 = 1 << 61;
pub(super) const ARRIVING: u64 = 1 << 62;

// A member's want is 0, or `ticket of its oldest waiter | WAITING` with these flags. Others only
// add a flag, and the member writes the rest.
pub(super) const WAITING: u64 = 1;
/// Somebody is giving up a resource for this waiter, so nobody else need.
pub(super) const PROMISED: u64 = 2;
/// It has been given a permit, and gets no other until its member has looked.
pub(super) const GIFTED: u64 = 4;

pub(super) const PORTABLE: u32 = 1 << 31;

impl Token {
    pub fn new(serial: u64, seat: u32, desk: usize) -> Self {
        Self(1 << 63 | (serial % (1 << 35)) << 26 | u64::from(seat) << 14 | (desk as u64) << 2)
    }

    pub fn in_word(word: u64) -> Option<Self> {
        (word != 0).then_some(Self(word & !(GIFT | GOING | LEAVING | ARRIVING)))
    }

    pub fn seat(self) -> u32 {
        (self.0 >> 14 & 0xfff) as u32
    }

    pub fn desk(self) -> usize {
        (self.0 >> 2 & 0xfff) as usize % ROOM
    }
}

/// A cache line to itself.
#[derive(Default)]
#[repr(C, align(64))]
pub(super) struct Line<T>(T);

impl<T> Deref for Line<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// A process's doorbell has been rung, and not yet heard, if `rung == heard + 1`.
#[derive(Default)]
#[repr(C)]
pub(super) struct Seat {
    pub heard: AtomicU32,
    pub rung: AtomicU32,
}

#[cfg_attr(loom, derive(Default))]
#[repr(C)]
pub(super) struct Sheet {
    /// The desks and the permits beyond these have never been used. Each is raised beforehand.
    pub desks_used: AtomicU32,
    pub permits_used: AtomicU32,
    /// Calls of `invalidate` and of `evict`.
    pub orders: [AtomicU32; 2],
    pub breaker: Breaker,
    /// A try was refused while slots were idle, and nothing has been freed since.
    pub tried: AtomicU32,
    /// For onlookers: the last limit that there was, and [`PORTABLE`] if its member is.
    pub last_limit: notes::AtomicU32,
    /// Relaxed, both: they only have to give distinct, rising numbers.
    pub next_serial: Line<AtomicU64>,
    pub next_ticket: Line<AtomicU64>,
    /// No member need look for the dead before this time.
    pub next_sweep: Line<AtomicU64>,
    pub tally: Line<Tally>,

    // By desk. A free desk has no owner, no want and no figure.
    pub owners: [AtomicU64; ROOM],
    pub wants: [AtomicU64; ROOM],
    /// Each member's `max_size`, or 0 once it has closed.
    pub figures: [AtomicU32; ROOM],
    pub gates: [Line<AtomicU32>; ROOM],

    // By permit.
    pub holders: [AtomicU64; ROOM],
    pub meters: [Line<Meter>; ROOM],

    pub seats: [Seat; ROOM],

    /// By desk: until when its member may be sent a connection.
    pub welcomes: [AtomicU64; ROOM],
    /// By desk, for onlookers: when its oldest waiter came, and its process.
    pub waiting_since: [notes::AtomicU64; ROOM],
    pub processes: [notes::AtomicU32; ROOM],
}

impl Sheet {
    pub fn desks(&self) -> std::ops::Range<usize> {
        0..(self.desks_used.load(SeqCst) as usize).min(ROOM)
    }

    pub fn permits(&self) -> std::ops::Range<usize> {
        0..(self.permits_used.load(SeqCst) as usize).min(ROOM)
    }

    pub fn owner(&self, desk: usize) -> Option<Token> {
        Token::in_word(self.owners[desk].load(SeqCst))
    }

    pub fn members(&self) -> impl Iterator<Item = Token> {
        self.desks().filter_map(|desk| self.owner(desk))
    }

    /// Each permit that is out, with its word.
    pub fn out(&self) -> impl Iterator<Item = (usize, u64)> {
        let words = self.permits().map(|permit| (permit, self.holders[permit].load(SeqCst)));
        words.filter(|&(_, word)| word != 0)
    }

    /// The smallest figure, unless every member has closed.
    pub fn limit(&self) -> Option<u32> {
        let figures = self.desks().map(|desk| self.figures[desk].load(SeqCst));
        figures.filter(|&figure| figure != 0).min().map(|limit| limit.min(ROOM as u32))
    }

    /// The leases that the meters have counted.
    pub fn unqueued(&self) -> u64 {
        self.permits().map(|permit| self.meters[permit].uses()).fold(0, u64::saturating_add)
    }

    /// A member's waiters. Its gate counts each a little before it has its place.
    pub fn waiters(&self, desk: usize) -> u32 {
        if self.wants[desk].load(SeqCst) == 0 { 0 } else { waiters_in(&self.gates[desk]) }
    }

    /// How many more permits are out than the limit allows.
    pub fn excess(&self) -> u32 {
        let out = self.out().count() as u32;
        self.limit().map_or(0, |limit| out.saturating_sub(limit))
    }

    /// Names a part that holds what no member ever writes. Members may be at work meanwhile, so
    /// each word is read before the mark that covers it.
    pub fn damage(&self) -> Option<&'static str> {
        let is_token = |word: u64| word >> 63 == 1;
        let desk_is_sound = |desk: usize| {
            let owner = self.owners[desk].load(SeqCst);
            let (want, figure) = (self.wants[desk].load(SeqCst), self.figures[desk].load(SeqCst));
            (owner == 0 || is_token(owner) && Token(owner).desk() == desk)
                && (want == 0 || want & WAITING != 0 && want & 0xff_fff8 == 0)
                && figure as usize <= ROOM
                && (owner | want | u64::from(figure) == 0 || self.desks().contains(&desk))
        };
        let permit_is_sound = |permit: usize| {
            let (word, meter) = (self.holders[permit].load(SeqCst), &self.meters[permit]);
            (word == 0 || is_token(word))
                && meter.is_sound()
                && (word | meter.uses() == 0 || self.permits().contains(&permit))
        };
        let marks = [&self.desks_used, &self.permits_used].map(|mark| mark.load(SeqCst) as usize);
        if marks.iter().any(|&mark| mark > ROOM)
            || self.tried.load(SeqCst) > 1
            || self.next_serial.load(SeqCst) == 0
        {
            Some("header")
        } else if !self.breaker.is_sound() {
            Some("breaker")
        } else if !(0..ROOM).all(desk_is_sound) {
            Some("table of workers")
        } else if !(0..ROOM).all(permit_is_sound) {
            Some("table of permits")
        } else {
            None
        }
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use std::mem::offset_of;

    use super::*;

    /// Old and new workers meet in one file during a deploy.
    #[test]
    fn the_format_is_that_of_its_version() {
        macro_rules! offsets {
            ($($field:ident),*) => { [$(offset_of!(Sheet, $field)),*] };
        }
        assert_eq!((super::super::format::VERSION, size_of::<Sheet>()), (1, 755_456));
        assert_eq!(
            offsets!(desks_used, permits_used, orders, breaker, tried, next_serial, next_ticket),
            [0, 4, 8, 16, 24, 64, 128]
        );
        assert_eq!(
            offsets!(next_sweep, tally, owners, wants, figures, gates, holders, meters, seats),
            [192, 256, 1_792, 34_560, 67_328, 83_712, 345_856, 378_624, 640_768]
        );
        assert_eq!(
            offsets!(last_limit, welcomes, waiting_since, processes),
            [28, 673_536, 706_304, 739_072]
        );
        assert_eq!(Token::new(5, 4095, 2).0, 0x8000_0000_17ff_c008);
    }
}
