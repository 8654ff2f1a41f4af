//! What single parts publish. In a whole pool another word often publishes the same record, and
//! would hide a weak ordering here.

use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::rc::Rc;

use super::*;
use crate::queue::{WaitQueue, Waiter};
use crate::slots::{Lane, Records, Slot, SlotClaim};
use crate::socket::SocketGuard;
use crate::sync::Events;
use crate::types::{Connection, FlagWord, HangUp};

fn new_lane() -> Arc<Lane> {
    Arc::new(Lane::new(0, Events::empty(), Arc::default()))
}

/// Pushes a record that no other word has published.
fn push_new(lane: &Lane, index: u32) -> Box<Slot> {
    // SAFETY: it is a new box.
    let slot = unsafe { Box::from_raw(Slot::allocate(index)) };
    assert!(lane.push(SlotClaim::new(&slot, slot.state())));
    slot
}

#[test]
fn a_grant_publishes_what_its_granter_wrote() {
    model(3, || {
        let shared = Rc::new((WaitQueue::default(), Thing(UnsafeCell::new(0), Arc::default())));
        let flags = FlagWord::default();
        // SAFETY: the word is not moved afterwards.
        unsafe { flags.move_to(None) };
        let waiter = Waiter { lane: 0, since: 0, is_polled: false, cpu: 0 };
        let id = shared.0.join(&flags, 1, waiter, || None).unwrap();
        let seen = shared.clone();
        let waiter = thread::spawn(move || {
            seen.0.status(id).and_then(|status| status.grant).inspect(|_| seen.1.touch());
        });
        shared.1.touch();
        assert!(shared.0.grant(&flags, id, 0));
        waiter.join().unwrap();
    });
}

#[test]
fn a_cell_publishes_its_record_to_a_thief_that_read_an_older_depth() {
    model(3, || {
        let (lane, records) = (new_lane(), Records::default());
        let _first = push_new(&lane, 0);
        let victim = lane.clone();
        let thief =
            thread::spawn(move || victim.steal(&Records::default(), victim.leased).is_some());
        lane.pop(&records, lane.leased);
        let _second = push_new(&lane, 1);
        // loom fails a read of a record whose making it has not ordered before that.
        thief.join().unwrap();
    });
}

#[test]
fn a_lane_never_looks_empty_while_it_spills() {
    model(3, || {
        let lane = new_lane();
        let (_first, seen) = (push_new(&lane, 0), lane.clone());
        let reader = thread::spawn(move || seen.may_have_idle());
        let _second = push_new(&lane, 1);
        assert!(reader.join().unwrap());
    });
}

/// The language needs this for the model above, but loom orders `SeqCst` accesses too strictly to
/// show it there.
#[test]
fn a_lower_depth_publishes_what_the_owner_did_before() {
    model(3, || {
        let shared = Rc::new((new_lane(), Thing(UnsafeCell::new(0), Arc::default())));
        let (_slot, seen) = (push_new(&shared.0, 0), shared.clone());
        let reader = thread::spawn(move || (!seen.0.may_have_idle()).then(|| seen.1.touch()));
        shared.1.touch();
        shared.0.lease_newest().unwrap();
        reader.join().unwrap();
    });
}

#[test]
fn a_socket_that_is_being_attached_is_not_taken_for_abandoned() {
    model(3, || {
        let (guard, (socket, _peer)) = (Arc::<SocketGuard>::default(), UnixStream::pair().unwrap());
        let (attached, descriptor) = (guard.clone(), socket.as_raw_fd());
        let holder = thread::spawn(move || {
            // SAFETY: the socket is this model's own.
            unsafe { attached.attach(Connection { descriptor, hang_up: HangUp::default() }, 0) };
        });
        guard.close_if_abandoned();
        holder.join().unwrap();
        assert!(guard.take().is_some());
    });
}
