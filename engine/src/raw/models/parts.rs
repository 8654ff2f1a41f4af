//! What single parts publish. In a whole pool another word often publishes the same record, and
//! would hide a weak ordering here.

use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::rc::Rc;

use super::*;
use crate::raw::lane::Lane;
use crate::raw::queue::{Queue, Waiter};
use crate::raw::slot::{Held, Slot};
use crate::raw::slots::Slots;
use crate::raw::tether::{Connection, HangUp, Tether};

fn new_lane() -> Arc<Lane> {
    Arc::new(Lane::new(0, 0, Arc::default()))
}

/// Shelves a record that no other word has published.
fn shelve_new(lane: &Lane, index: u32) -> Box<Slot> {
    // SAFETY: it is a new box.
    let slot = unsafe { Box::from_raw(Slot::allocate(index)) };
    lane.shelve(Held::new(&slot, slot.state())).unwrap();
    slot
}

#[test]
fn a_grant_publishes_what_its_granter_wrote() {
    model(3, || {
        let shared = Rc::new((Queue::default(), Thing(UnsafeCell::new(0), Arc::default())));
        let place = shared.0.join(Waiter { lane: 0, since: 0, polled: false, cpu: 0 }, None);
        // This read also takes the fence that joining owes.
        assert!(shared.0.standing(place).is_some());
        let seen = shared.clone();
        let waiter = thread::spawn(move || {
            seen.0.standing(place).and_then(|is| is.grant).inspect(|_| seen.1.touch());
        });
        shared.1.touch();
        assert!(shared.0.grant(place, 0));
        waiter.join().unwrap();
    });
}

#[test]
fn a_cell_publishes_its_record_to_a_thief_that_read_an_older_depth() {
    model(3, || {
        let (lane, slots) = (new_lane(), Slots::default());
        let _first = shelve_new(&lane, 0);
        let victim = lane.clone();
        let thief = thread::spawn(move || victim.steal(&Slots::default(), victim.leased).is_some());
        lane.take(&slots, lane.leased);
        let _second = shelve_new(&lane, 1);
        // loom fails a read of a record whose making it has not ordered before that.
        thief.join().unwrap();
    });
}

#[test]
fn a_lane_never_looks_empty_while_it_spills() {
    model(3, || {
        let lane = new_lane();
        let (_first, seen) = (shelve_new(&lane, 0), lane.clone());
        let onlooker = thread::spawn(move || seen.may_have_idle());
        let _second = shelve_new(&lane, 1);
        assert!(onlooker.join().unwrap());
    });
}

#[test]
fn a_wire_that_is_being_tied_is_not_taken_for_abandoned() {
    model(3, || {
        let (tether, (socket, _peer)) = (Arc::<Tether>::default(), UnixStream::pair().unwrap());
        let (tied, descriptor) = (tether.clone(), socket.as_raw_fd());
        let holder = thread::spawn(move || {
            tied.tie(Connection { descriptor, hang_up: HangUp::default() }, 0);
        });
        tether.close_if_abandoned();
        holder.join().unwrap();
        assert!(tether.take_wire().is_some());
    });
}
