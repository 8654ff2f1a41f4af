//! The waiters: one seat each, ordered by ticket.

use std::task::Waker;

use super::alarm::Alarm;
use super::segments::Segments;
use super::stack::{Link, Stack};
use super::tournament::{TICKET_STEP, Tournament, WAITING, is_older, ticket};
use crate::sys::{AtomicBool, AtomicU32, AtomicU64, Nanos, Relaxed, SeqCst};

// A seat's word is its leaf in the tournament: `ticket << 24 | slot << 3 | flags`.
//
// | Flags   | Meaning                     | Who may leave it                                 |
// |---------|-----------------------------|--------------------------------------------------|
// | none    | free                        | whoever pops the seat from the free list         |
// | WAITING | in the queue                | a granter, or the waiter giving up: one exchange |
// | GRANTED | `slot` is reserved for it   | the waiter                                       |
//
// NUDGED, beside either: a slot may be idle, and this waiter has to serve the queue.
const GRANTED: u64 = 2;
const NUDGED: u64 = 4;
const SLOT_SHIFT: u32 = 3;

/// What a waiter tells the granters.
#[derive(Clone, Copy)]
pub(super) struct Waiter {
    pub lane: u32,
    pub since: Nanos,
    /// Whether it is a task, which may be woken and yet not run.
    pub polled: bool,
    /// The core that it went to sleep on, or [`SPINNING`]. Only a hint.
    pub cpu: u32,
}

pub(super) const SPINNING: u32 = u32::MAX - 1;

/// The fields of a [`Waiter`] are Relaxed: the store of the seat's word publishes them. A reader
/// that gets a later occupant's fails its exchange of that word.
#[derive(Default)]
struct Seat {
    alarm: Alarm,
    since: AtomicU64,
    lane: AtomicU32,
    polled: AtomicBool,
    cpu: AtomicU32,
    link: Link,
}

/// One wait. It outdates itself when the seat gets another ticket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    seat: u32,
    ticket: u64,
}

impl Place {
    pub fn ticket(self) -> u64 {
        self.ticket
    }

    pub fn to_word(self) -> u64 {
        self.ticket | u64::from(self.seat)
    }

    fn owns(self, word: u64, flags: u64) -> bool {
        ticket(word) == self.ticket && word & flags != 0
    }
}

/// How a wait stands.
#[derive(Clone, Copy)]
pub(super) struct Standing {
    pub grant: Option<u32>,
    pub nudged: bool,
}

impl Standing {
    fn of(word: u64) -> Self {
        Self {
            grant: (word & GRANTED != 0).then_some(((word % TICKET_STEP) >> SLOT_SHIFT) as u32),
            nudged: word & NUDGED != 0,
        }
    }
}

#[derive(Default)]
pub(super) struct Queue {
    /// Relaxed, both: they only have to give distinct, rising numbers.
    next_ticket: AtomicU64,
    len: AtomicU32,
    free: Stack,
    order: Tournament,
    seats: Segments<Seat>,
}

impl Queue {
    /// A named pool's tickets are its ledger's.
    pub fn join(&self, waiter: Waiter, ticket: Option<u64>) -> Place {
        let free = self.free.pop(|seat| &self.seats.get(seat).link);
        let place = Place {
            seat: free.unwrap_or_else(|| self.len.fetch_add(1, Relaxed)),
            ticket: ticket.unwrap_or_else(|| self.next_ticket.fetch_add(TICKET_STEP, Relaxed)),
        };
        let seat = self.seats.get(place.seat);
        seat.since.store(waiter.since, Relaxed);
        seat.lane.store(waiter.lane, Relaxed);
        seat.cpu.store(waiter.cpu, Relaxed);
        seat.polled.store(waiter.polled, Relaxed);
        self.word(place).store(place.ticket | WAITING, SeqCst);
        self.order.changed(place.seat, place.ticket);
        place
    }

    /// The inverse of [`Place::to_word`], for a number that may be from anywhere.
    pub fn place_of(&self, word: u64) -> Option<Place> {
        let seat = (word % TICKET_STEP) as u32;
        (seat < self.len.load(Relaxed)).then_some(Place { seat, ticket: ticket(word) })
    }

    /// Empties the queue, in a fork child. Tickets go on rising, so inherited places are outdated.
    pub fn forget(&self) {
        self.len.store(0, Relaxed);
        self.free.forget();
        self.order.forget();
        self.seats.forget();
    }

    pub fn bytes(&self) -> usize {
        self.seats.bytes() + self.order.bytes()
    }

    fn word(&self, place: Place) -> &AtomicU64 {
        self.order.leaf(place.seat)
    }

    fn update(&self, place: Place, flags: u64, change: impl Fn(u64) -> u64) -> Option<u64> {
        let change = |word| place.owns(word, flags).then(|| change(word));
        self.word(place).fetch_update(SeqCst, SeqCst, change).ok()
    }

    fn read(&self, seat: u32, word: u64) -> (Place, Waiter) {
        let record = self.seats.get(seat);
        let waiter = Waiter {
            lane: record.lane.load(Relaxed),
            since: record.since.load(Relaxed),
            cpu: record.cpu.load(Relaxed),
            polled: record.polled.load(Relaxed),
        };
        let ticket = ticket(word);
        (Place { seat, ticket }, waiter)
    }

    /// The oldest waiter that has no grant.
    pub fn head(&self) -> Option<(Place, Waiter)> {
        let (seat, word) = self.order.oldest()?;
        Some(self.read(seat, word))
    }

    /// Whether an older waiter than `place` is in the queue now.
    pub fn has_older(&self, place: Place) -> bool {
        let head = self.order.oldest();
        head.is_some_and(|(_, word)| is_older(word, place.ticket))
    }

    /// The waiters that have their place and no grant. The gate counts each a little earlier.
    pub fn waiting(&self) -> u32 {
        let words = (0..self.len.load(Relaxed)).map(|seat| self.order.leaf(seat).load(SeqCst));
        words.filter(|word| word & WAITING != 0).count() as u32
    }

    /// Every wait, granted or not.
    pub fn iter(&self) -> impl Iterator<Item = (Place, Waiter)> {
        let seats = (0..).zip(self.seats.iter());
        seats.filter_map(|(seat, _)| {
            let word = self.order.leaf(seat).load(SeqCst);
            (word & (WAITING | GRANTED) != 0).then(|| self.read(seat, word))
        })
    }

    /// Reserves `slot` for a waiter, unless its wait has ended. The caller then wakes it.
    pub fn grant(&self, place: Place, slot: u32) -> bool {
        let grant = |word| word & !WAITING | GRANTED | u64::from(slot) << SLOT_SHIFT;
        let granted = self.update(place, WAITING, grant).is_some();
        if granted {
            self.order.changed(place.seat, place.ticket);
        }
        granted
    }

    /// Makes sure that a waiter will serve the queue. False if its wait has ended.
    pub fn nudge(&self, place: Place) -> bool {
        // Usually it is awake or napping already, and this costs neither a write nor a wake-up.
        let word = self.word(place).load(SeqCst);
        if word & NUDGED != 0 {
            return place.owns(word, WAITING);
        }
        let nudged = self.update(place, WAITING, |word| word | NUDGED).is_some();
        if nudged {
            self.wake(place);
        }
        nudged
    }

    /// Asks to be woken by the next release again. The caller then serves the queue.
    pub fn clear_nudge(&self, place: Place) {
        self.update(place, WAITING, |word| word & !NUDGED);
    }

    /// `None` if the wait has ended.
    pub fn standing(&self, place: Place) -> Option<Standing> {
        let word = self.word(place).load(SeqCst);
        place.owns(word, WAITING | GRANTED).then(|| Standing::of(word))
    }

    /// Ends a wait, and says how it stood at that instant. `None` if it had ended already.
    pub fn leave(&self, place: Place) -> Option<Standing> {
        let word = self.update(place, WAITING | GRANTED, |_| 0)?;
        if word & WAITING != 0 {
            self.order.changed(place.seat, place.ticket);
        }
        let seat = self.seats.get(place.seat);
        seat.alarm.clear();
        self.free.push(place.seat, &seat.link);
        Some(Standing::of(word))
    }

    pub fn set_cpu(&self, place: Place, cpu: u32) {
        self.seats.get(place.seat).cpu.store(cpu, Relaxed);
    }

    /// Sets whom to wake. The caller then looks at its standing again.
    pub fn watch(&self, place: Place, waker: &Waker) {
        self.seats.get(place.seat).alarm.set(waker);
    }

    /// If the seat has changed hands, its new occupant wakes once for nothing.
    pub fn wake(&self, place: Place) {
        self.seats.get(place.seat).alarm.ring();
    }

    pub fn wake_all(&self) {
        self.seats.iter().for_each(|seat| seat.alarm.ring());
    }
}
