//! A waiter's number in the order of arrival.

use crate::sys::{AtomicU64, Relaxed};

/// A ticket is the high 40 bits of a word, and leaves the low 24 to whatever stores it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Ticket(u64);

impl Ticket {
    /// The distance between two consecutive tickets.
    pub const STEP: u64 = 1 << 24;

    /// Relaxed: the counter only has to give distinct, rising numbers.
    pub fn draw(counter: &AtomicU64) -> Self {
        Self::in_word(counter.fetch_add(Self::STEP, Relaxed))
    }

    #[inline]
    pub fn in_word(word: u64) -> Self {
        Self(word & !(Self::STEP - 1))
    }

    /// A word with this ticket, and with `low` in its low bits.
    #[inline]
    pub fn with(self, low: u64) -> u64 {
        self.0 | low
    }

    /// Tickets wrap around, so they are compared by their distance.
    #[inline]
    pub fn is_older_than(self, other: Self) -> bool {
        (self.0.wrapping_sub(other.0) as i64) < 0
    }
}

/// A ticket or none, in one word.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Place(u64);

impl Place {
    /// The ticket. If there is none yet, it is `first` from now on.
    pub fn get_or_set(&mut self, first: impl FnOnce() -> Ticket) -> Ticket {
        if self.0 == 0 {
            self.0 = first().with(1);
        }
        Ticket::in_word(self.0)
    }
}
