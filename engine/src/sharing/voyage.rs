//! Moving a permit together with its connection.
//!
//! The sender marks the permit `LEAVING`, sends, closes its own copy, and marks it `ARRIVING` in the
//! receiver's name. The receiver takes it from either word, so it never waits for the sender.
//!
//! | Who dies, and when            | The permit               | The connection                       |
//! |-------------------------------|--------------------------|--------------------------------------|
//! | the sender, before it sends   | is swept                 | is closed by the kernel              |
//! | the sender, before it marks   | is taken, or else swept  | is used, or else hung up on arrival  |
//! | the receiver, before it reads | becomes its, and is swept | is closed by the kernel             |
//!
//! Only one exchange can take a word, and only its winner uses the connection.

use std::os::fd::AsFd;

use super::ledger::Rival;
use super::member::Member;
use super::parcel::{self, Delivery, Parcel};
use super::sheet::{ARRIVING, LEAVING, PROMISED, Token};
use crate::maintenance;
use crate::sys::{self, AtomicU64, Nanos, ROOM, Relaxed, SeqCst};

/// A waiter renews its welcome on each patrol. One that has been stopped for this long is sent
/// nothing: unlike a gift, a connection could not be taken back from it.
const WELCOME: Nanos = 250_000_000;

/// The permits that a thread of this member is sending. One may come back before that thread has
/// made its last mark, which would then land on the permit's next departure.
pub(super) struct Departures([AtomicU64; ROOM.div_ceil(64)]);

impl Departures {
    pub fn new() -> Box<Self> {
        Box::new(Self(std::array::from_fn(|_| AtomicU64::default())))
    }

    /// False if the permit is busy.
    fn alone(&self, permit: u32, send: impl FnOnce() -> bool) -> bool {
        let (word, bit) = (&self.0[permit as usize / 64], 1 << (permit % 64));
        word.fetch_or(bit, SeqCst) & bit == 0 && (send(), word.fetch_and(!bit, SeqCst)).0
    }
}

/// A rival that has been promised a connection.
#[derive(Clone, Copy)]
pub(crate) struct Addressee(Rival);

impl Member {
    /// For a member that waits, and takes connections. Only the maintenance thread receives them.
    pub fn renew_welcome(&self) {
        if self.departures.is_some() && maintenance::keep_running() {
            self.sheet().welcomes[self.token.desk()].store(sys::now() + WELCOME, SeqCst);
        }
    }

    /// A time further ahead is another clock's, by which no lifetime could be kept either.
    pub(super) fn is_welcomed_by(&self, rival: Rival) -> bool {
        let until = self.sheet().welcomes[rival.token.desk()].load(SeqCst);
        (1..=WELCOME).contains(&until.wrapping_sub(sys::now()))
    }

    /// Undertakes to send a connection to the oldest rival, if that is older than `ticket` and
    /// takes one.
    pub fn promise_connection(&self, ticket: Option<u64>) -> Option<Addressee> {
        self.promise_if(ticket, |rival| self.is_welcomed_by(rival)).map(Addressee)
    }

    /// Takes a promise back, and has the others look in this member's place.
    pub fn recant(&self, Addressee(rival): Addressee) {
        let want = &self.sheet().wants[rival.token.desk()];
        let _ = want.compare_exchange(rival.want | PROMISED, rival.want, SeqCst, SeqCst);
        self.call_for_permits();
    }

    /// Sends a connection and its permit, or gives both back. The promise stays either way, so
    /// that a rival out of reach is passed over until it looks again.
    pub fn send(&self, parcel: Parcel, Addressee(rival): Addressee) -> Option<Parcel> {
        self.post(parcel, rival.token)
    }

    /// Leaves a connection to this process's maintenance thread, or gives it back.
    pub fn send_home(&self, parcel: Parcel) -> Option<Parcel> {
        self.post(parcel, self.token)
    }

    fn post(&self, parcel: Parcel, to: Token) -> Option<Parcel> {
        let (Some(file), Some(departures)) = (&self.ledger.file, &self.departures) else {
            return Some(parcel);
        };
        let (permit, own) = (parcel.permit, self.token.0);
        let mark = |from, to| self.ledger.replace(permit as usize, from, to);
        let mut kept = Some(parcel);
        departures.alone(permit, || {
            let mut bytes = [0; parcel::LONGEST];
            let sent = |parcel: &mut Parcel| {
                file.send(
                    to.seat(),
                    parcel.write(self.token, to, &mut bytes),
                    parcel.wire.0.as_fd(),
                )
            };
            if !mark(own, own | LEAVING) {
                false
            } else if kept.take_if(sent).is_some() {
                mark(own | LEAVING, to.0 | ARRIVING)
            } else {
                mark(own | LEAVING, own)
            }
        });
        kept
    }

    /// Takes the permit of a delivery that is addressed to this member, if that is still on offer.
    pub fn accept(&self, Delivery { from, to, permit, .. }: &Delivery) -> bool {
        let take = |word| self.ledger.replace(*permit as usize, word, self.token.0);
        // In the order in which the word moves.
        let is_taken = *to == self.token && (take(from.0 | LEAVING) || take(to.0 | ARRIVING));
        if is_taken {
            self.was_sent.store(1, Relaxed);
        }
        is_taken
    }
}
