//! Moving a permit to another member, together with its connection.
//!
//! The sender marks the permit `LEAVING`, sends, closes its own descriptor, and marks the permit
//! `ARRIVING` in the recipient's name. The recipient takes the permit from either word, so it never
//! waits for the sender. Only one compare-and-swap can take a word, and only its winner uses the
//! connection.
//!
//! | Who dies, and when             | The permit               | The connection                      |
//! |--------------------------------|--------------------------|-------------------------------------|
//! | the sender, before it sends    | is reaped                | is closed by the kernel             |
//! | the sender, before it marks    | is taken, or else reaped | is used, or else hung up on arrival |
//! | the recipient, before it reads | is reaped                | is closed by the kernel             |

use std::os::fd::AsFd;

use super::layout::PermitFlags;
use super::matching::Choice;
use super::member::Member;
use super::message::{self, Received};
use super::segment::RemoteWaiter;
use crate::queue::Ticket;
use crate::socket::DetachedSocket;
use crate::sync::wakeup;
use crate::sys::{self, Nanos, Relaxed, SeqCst};

/// A member that waits accepts connections for this long, and renews that with each recovery poll.
/// So a member that has been stopped is sent none, which could not be taken back as a permit can.
const ACCEPT_FOR: Nanos = 250_000_000;

impl Member {
    /// Tells the other members that this one takes connections, if it does. The maintenance thread
    /// receives them.
    pub fn accept_connections(&self) {
        if self.in_flight.is_some() && wakeup::ensure_running() {
            self.layout().accepts_until[self.id.index()].store(sys::now() + ACCEPT_FOR, SeqCst);
        }
    }

    /// A time more than `ACCEPT_FOR` ahead means that the waiter is in another time namespace. It
    /// is sent nothing, since this member's expiry times would mean nothing there.
    pub(super) fn accepts_connection(&self, waiter: RemoteWaiter) -> bool {
        let until = self.layout().accepts_until[waiter.member.index()].load(SeqCst);
        (1..=ACCEPT_FOR).contains(&until.wrapping_sub(sys::now()))
    }

    /// Undertakes to send the connection of `permit` to the oldest remote waiter, if that waiter is
    /// older than `ticket`, accepts connections, and has no better prospect. `look_again_at` may be
    /// called with the time at which that changes.
    pub fn claim_recipient(
        &self,
        ticket: Option<Ticket>,
        permit: u32,
        look_again_at: impl Fn(Nanos),
    ) -> Option<RemoteWaiter> {
        let is_chosen = |waiter| match self.choose(waiter, permit) {
            Choice::Send => true,
            Choice::Keep => false,
            Choice::HoldBackUntil(time) => {
                look_again_at(time);
                false
            }
        };
        self.claim_demand_if(ticket, |waiter| self.accepts_connection(waiter) && is_chosen(waiter))
    }

    /// The same for a connection that is closed unless some waiter takes it.
    pub fn claim_any_recipient(&self) -> Option<RemoteWaiter> {
        self.claim_demand_if(None, |waiter| self.accepts_connection(waiter))
    }

    /// Whether a permit has come back before the thread that sent it away has finished.
    pub fn is_still_sending(&self, permit: u32) -> bool {
        self.in_flight.as_ref().is_some_and(|in_flight| in_flight.has(permit))
    }

    /// Sends a connection and its permit to `recipient`, or with none to this process's maintenance
    /// thread. If that fails it gives the connection back. The claim on the recipient's demand
    /// stays either way, so that a member out of reach is passed over until it publishes its demand
    /// again.
    pub fn send(
        &self,
        permit: u32,
        connection: DetachedSocket,
        recipient: Option<RemoteWaiter>,
    ) -> Option<DetachedSocket> {
        let (to, mut kept) = (recipient.map_or(self.id, |it| it.member), Some(connection));
        let (Some(file), Some(in_flight)) = (&self.budget.file, &self.in_flight) else {
            return kept;
        };
        let mark = |from, to| self.layout().swap_permit(permit as usize, from, to);
        let (held, leaving) = (self.id.0, self.id.with(PermitFlags::LEAVING));
        let send = |connection: &mut DetachedSocket| {
            let header = message::header([self.id, to], permit, connection);
            let parts = [&header[..], &connection.facts];
            file.socket.send(to.process_index(), parts, connection.socket.0.as_fd())
        };
        in_flight.exclusively(permit, || {
            if mark(held, leaving) {
                recipient.inspect(|&waiter| self.layout().mark_for(permit, waiter));
                let is_sent = kept.take_if(send).is_some();
                mark(leaving, if is_sent { to.with(PermitFlags::ARRIVING) } else { held });
            }
        });
        kept
    }

    /// Takes the permit of a message, if this member is its recipient and the permit is still on
    /// offer.
    pub fn accept(&self, &Received { from, to, permit, .. }: &Received) -> bool {
        let take = |word| self.layout().swap_permit(permit as usize, word, self.id.0);
        // The sender changes the word from the first of these to the second, so they are tried in
        // order.
        let words = [from.with(PermitFlags::LEAVING), to.with(PermitFlags::ARRIVING)];
        let is_taken = to == self.id && words.into_iter().any(take);
        if is_taken {
            self.got_connection.store(true, Relaxed);
        }
        is_taken
    }
}
