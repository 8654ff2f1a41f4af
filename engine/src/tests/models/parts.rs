//! What single parts publish. In a whole pool another word often publishes the same record, and
//! would hide a weak ordering here.

use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::rc::Rc;

use super::*;
use crate::queue::{WaitId, WaitQueue, Waiter};
use crate::slots::{Lane, SlotTable};
use crate::socket::SocketGuard;
use crate::sync::{Events, IndexStack, Link};
use crate::types::{Config, Connection, FlagWord, HangUp};

/// A lane, and the table of its records.
struct Part {
    table: SlotTable,
    lane: Lane,
}

impl Part {
    fn new() -> Rc<Self> {
        let config = Config { portable: true, ..Config::default() };
        let lane = Lane::new(0, &config, Events::empty(), Arc::default());
        Rc::new(Self { table: SlotTable::new(&config), lane })
    }

    /// Pushes a record that no other word has published to a thief.
    fn push_new(&self) {
        // SAFETY: no statistics are passed, and the `Rc` keeps the table in place.
        let claim = unsafe { self.table.records.occupy(self.lane.leased, None) };
        assert!(self.lane.push(claim));
    }

    fn steal(&self) -> bool {
        self.lane.idle.steal(&self.table.records, &self.lane.bias, self.lane.leased).is_some()
    }
}

/// A queue and its flags.
#[derive(Default)]
struct Queue(WaitQueue, FlagWord);

impl Queue {
    fn new() -> Rc<Self> {
        let queue = Rc::<Self>::default();
        // SAFETY: the `Rc` keeps the word in place.
        unsafe { queue.1.move_to(None) };
        queue
    }

    /// An empty queue, each of whose cells names the node that the next waiter gets. Its ring has
    /// room to spare, so a cell that is held is only passed.
    fn after_a_lap() -> Rc<Self> {
        let queue = Self::new();
        let come_and_go = |_| _ = queue.0.leave(&queue.1, queue.join());
        let first = queue.join();
        (0..2).for_each(come_and_go);
        queue.0.leave(&queue.1, first);
        (0..4).for_each(come_and_go);
        assert_eq!(queue.0.head(), None);
        queue
    }

    fn join(&self) -> WaitId {
        self.0.join(&self.1, 9, (Waiter { lane: 0, since: 0, cpu: 0 }, 0), || None).unwrap()
    }

    /// Grants to the waiters until none is left, and gives them in that order.
    fn grant_all(&self) -> Vec<WaitId> {
        std::iter::from_fn(|| self.0.head()).filter(|&id| self.0.grant(&self.1, id, 0)).collect()
    }
}

#[test]
fn waiters_that_join_together_as_the_ring_grows_are_each_served_once_after_the_older_ones() {
    model(3, || {
        let queue = Queue::new();
        let (older, other) = ([queue.join(), queue.join()], queue.clone());
        let other = thread::spawn(move || other.join());
        let (mine, theirs) = (queue.join(), other.join().unwrap());
        let served = queue.grant_all();
        assert!(
            served[..2] == older
                && [[mine, theirs], [theirs, mine]].iter().any(|it| served[2..] == *it)
        );
    });
}

/// The other thread finds its cell held by `first`, whose node is then reused for that same cell.
#[test]
fn a_waiter_that_joins_with_the_node_of_one_that_gave_up_is_served_once() {
    model(3, || {
        let queue = Queue::new();
        let ([first, second], other) = ([queue.join(), queue.join()], queue.clone());
        queue.0.leave(&queue.1, second);
        let other = thread::spawn(move || (other.join(), other.grant_all()));
        queue.0.leave(&queue.1, first);
        let (mine, (theirs, _)) = (queue.join(), other.join().unwrap());
        queue.grant_all();
        assert!([mine, theirs].iter().all(|id| id.status().unwrap().grant.is_some()));
        assert_eq!(queue.1.waiters(), 0);
    });
}

#[test]
fn a_waiter_whose_node_had_its_cell_on_the_last_lap_is_served_once() {
    model(3, || {
        let queue = Queue::after_a_lap();
        let other = queue.clone();
        let other = thread::spawn(move || (other.join(), other.grant_all().len()).1);
        queue.join();
        assert_eq!(other.join().unwrap() + queue.grant_all().len(), 2);
    });
}

#[test]
fn a_granter_does_not_serve_a_waiter_that_is_about_to_lose_its_ticket() {
    model(3, || {
        let queue = Queue::after_a_lap();
        let joiners = [queue.clone(), queue.clone()].map(|it| thread::spawn(move || it.join()));
        let served = queue.grant_all().len();
        let ids = joiners.map(|joiner| joiner.join().unwrap());
        assert_eq!(served + queue.grant_all().len(), 2);
        assert!(ids.iter().all(|id| !id.is_waiting()));
    });
}

#[test]
fn a_stack_publishes_its_links() {
    model(3, || {
        let shared = Rc::new((IndexStack::default(), [Link::default(), Link::default()]));
        let (stack, links) = &*shared;
        stack.push(0, &links[0]);
        let seen = shared.clone();
        let popper = thread::spawn(move || seen.0.pop(|index| &seen.1[index as usize]));
        stack.push(1, &links[1]);
        let popped = popper.join().unwrap().unwrap();
        assert_eq!(stack.pop(|index| &links[index as usize]), Some(1 - popped));
    });
}

#[test]
fn a_grant_publishes_what_its_granter_wrote() {
    model(3, || {
        let (queue, thing) = (Queue::new(), Rc::new(Thing(UnsafeCell::new(0), Arc::default())));
        let (id, seen) = (queue.join(), thing.clone());
        let waiter = thread::spawn(move || {
            id.status().and_then(|status| status.grant).inspect(|_| seen.touch());
        });
        thing.touch();
        assert!(queue.0.grant(&queue.1, id, 0));
        waiter.join().unwrap();
    });
}

#[test]
fn a_cell_publishes_its_record_to_a_thief_that_read_an_older_top() {
    model(3, || {
        let part = Part::new();
        part.push_new();
        let victim = part.clone();
        let thief = thread::spawn(move || victim.steal());
        part.lane.idle.pop(&part.table.records, part.lane.leased);
        part.push_new();
        // loom fails a read of a record whose making it has not ordered before that.
        thief.join().unwrap();
    });
}

#[test]
fn a_lane_never_looks_empty_while_it_overflows_or_grows() {
    fn run(grows: bool) {
        let part = Part::new();
        grows.then(|| part.lane.note_slow_acquire());
        part.push_new();
        let seen = part.clone();
        let reader = thread::spawn(move || (seen.lane.idle.may_have_idle(), seen.steal()).0);
        part.push_new();
        assert!(reader.join().unwrap());
    }
    model(3, || run(false));
    model(3, || run(true));
}

/// The language needs this for the model above, but loom orders `SeqCst` accesses too strictly to
/// show it there.
#[test]
fn a_lower_top_publishes_what_the_owner_did_before() {
    model(3, || {
        let (part, thing) = (Part::new(), Rc::new(Thing(UnsafeCell::new(0), Arc::default())));
        part.push_new();
        let (seen, shared) = (part.clone(), thing.clone());
        let reader =
            thread::spawn(move || (!seen.lane.idle.may_have_idle()).then(|| shared.touch()));
        thing.touch();
        part.lane.idle.pop(&part.table.records, part.lane.leased).unwrap();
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
