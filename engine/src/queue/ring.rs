//! The order of the waiters: a ring of cells, indexed by ticket, that name their nodes.
//!
//! One compare-and-swap on its cell *issues* each ticket, in order. The oldest waiter is found by
//! walking from the last one to the next ticket that still waits. So a waiter that gives up has
//! nothing to unlink, and joining and granting take constant time on average.
//!
//! A cell whose waiter from an earlier lap still waits keeps that node, and its new ticket goes to
//! nobody. If the ring is also crowded, the tickets after that one go to a ring of twice the
//! size. So memory follows the number of waiters, however many have given up behind an old one.

use super::ticket::Ticket;
use crate::sync::SegmentedVec;
use crate::sys::{self, Acquire, AtomicU64, Release, SeqCst};

/// A cell is `ticket | MOVED | node's index + 1`, or 0 before its first ticket.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Cell(u64);

/// The tickets after this cell's are in the next ring.
const MOVED: u64 = Ticket::STEP / 2;

/// In place of a node's index + 1: the cell names no node.
const NOBODY: u64 = MOVED - 1;

impl Cell {
    #[inline]
    fn ticket(self) -> Ticket {
        Ticket::in_word(self.0)
    }

    #[inline]
    fn node(self) -> Option<u32> {
        Some((self.0 & NOBODY).wrapping_sub(1)).filter(|&it| it < NOBODY - 1).map(|it| it as u32)
    }

    /// Whether `ticket` is the ring's last, which goes to nobody.
    #[inline]
    fn has_moved_at(self, ticket: Ticket) -> bool {
        self.0 & !(MOVED - 1) == ticket.with(MOVED)
    }

    #[inline]
    fn has_issued(self, ticket: Ticket) -> bool {
        self.0 != 0 && !self.ticket().is_older_than(ticket)
    }
}

/// `ticket | ring's number`.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Position(u64);

impl Position {
    #[inline]
    fn ticket(self) -> Ticket {
        Ticket::in_word(self.0)
    }

    #[inline]
    fn ring(self) -> usize {
        self.0 as u8 as usize
    }

    fn at(self, ticket: Ticket) -> Self {
        Self(ticket.with(self.ring() as u64))
    }

    /// The position after this one, whose `cell` has issued its ticket.
    #[inline]
    fn next(self, cell: Cell) -> Self {
        let has_moved = cell.has_moved_at(self.ticket());
        Self(self.0.wrapping_add(Ticket::STEP + u64::from(has_moved)))
    }
}

/// A `waiting` argument gives the ticket of a node's waiter, if it has one with no grant.
///
/// `head` and `tail` are hints that may lag, and what each says stays true. They are stored with
/// Release and loaded with Acquire, so that their reader has seen what made them true.
#[derive(Default)]
#[repr(C)]
pub(super) struct Ring {
    /// No ticket before this position still waits.
    head: AtomicU64,
    /// Every ticket before this position has been issued.
    tail: AtomicU64,
    /// Each segment is one ring.
    rings: SegmentedVec<AtomicU64>,
}

#[inline]
fn offset(ticket: Ticket, ring: &[AtomicU64]) -> usize {
    (ticket.with(0) / Ticket::STEP) as usize & (ring.len() - 1)
}

impl Ring {
    /// Issues the next ticket to `node`, which is one of `nodes`. `prepare` must make the node wait
    /// with a ticket, and may be called again with a later one.
    #[inline(always)]
    pub fn join(
        &self,
        node: u32,
        nodes: impl Fn() -> u32,
        waiting: impl Fn(u32) -> Option<Ticket>,
        prepare: impl Fn(Ticket),
    ) -> Ticket {
        let mut tail = Position(self.tail.load(Acquire));
        loop {
            let (ticket, ring) = (tail.ticket(), self.rings.ensure(tail.ring()));
            let at = offset(ticket, ring);
            let cell = Cell(ring[at].load(SeqCst));
            let swap = |from, to| ring[at].compare_exchange(from, to, SeqCst, SeqCst).is_ok();
            let holds_cell = |&other: &u32| waiting(other).is_some_and(|it| offset(it, ring) == at);
            if cell.has_issued(ticket) {
                tail =
                    if cell.ticket() == ticket { tail.next(cell) } else { tail.at(cell.ticket()) };
            } else if cell.node() == Some(node) {
                // Nobody may find the node through this cell before the ticket is the node's.
                swap(cell.0, cell.0 | NOBODY);
            } else if let Some(other) = cell.node().filter(holds_cell) {
                let moved = if 2 * nodes() as usize > ring.len() { MOVED } else { 0 };
                swap(cell.0, ticket.with(moved | u64::from(other + 1)));
            } else {
                prepare(ticket);
                if swap(cell.0, ticket.with(u64::from(node + 1))) {
                    sys::fence_after_cas();
                    self.tail.store(tail.0.wrapping_add(Ticket::STEP), Release);
                    return ticket;
                }
            }
        }
    }

    /// The node and the ticket of the oldest waiter.
    #[inline(always)]
    pub fn oldest<N: Copy>(
        &self,
        node: impl Fn(u32) -> N + Copy,
        waiting: impl Fn(N) -> Option<Ticket>,
    ) -> Option<(N, Ticket)> {
        let head = Position(self.head.load(Acquire));
        let ring = self.rings.ensure(head.ring());
        let cell = Cell(ring[offset(head.ticket(), ring)].load(SeqCst));
        if cell.has_issued(head.ticket())
            && let Some(first) = cell.node().map(node)
            && sys::likely(waiting(first) == Some(head.ticket()))
        {
            return Some((first, head.ticket()));
        }
        let (index, ticket) = self.walk(head, &move |index| waiting(node(index)))?;
        Some((node(index), ticket))
    }

    /// Moves the head on to the oldest waiter.
    #[inline(never)]
    fn walk(
        &self,
        first: Position,
        waiting: &dyn Fn(u32) -> Option<Ticket>,
    ) -> Option<(u32, Ticket)> {
        let (mut head, mut passed) = (first, 0);
        let oldest = loop {
            let (ticket, ring) = (head.ticket(), self.rings.ensure(head.ring()));
            let cell = Cell(ring[offset(ticket, ring)].load(SeqCst));
            if !cell.has_issued(ticket) {
                break None;
            }
            let next = head.next(cell);
            if next.ring() != head.ring() {
                passed = 0;
            } else if let Some(node) = cell.node().filter(|&it| waiting(it) == Some(ticket)) {
                break Some((node, ticket));
            }
            (head, passed) = (next, passed + 1);
            if passed > ring.len() {
                (head, passed) = (skip_laps(head, ring, waiting), 0);
            }
        };
        if head != first {
            self.head.store(head.0, Release);
        }
        oldest
    }

    /// Saves the next walk, once the wait with `ticket` has ended.
    #[inline]
    pub fn pass(&self, ticket: Ticket) {
        let head = Position(self.head.load(Acquire));
        if head.ticket() == ticket {
            self.head.store(head.0.wrapping_add(Ticket::STEP), Release);
        }
    }

    pub fn bytes(&self) -> usize {
        self.rings.bytes()
    }

    /// Tickets go on rising, from well past any that another thread was issuing.
    pub fn reset_after_fork(&self) {
        let next = Position(self.tail.load(Acquire)).ticket().with(0).wrapping_add(1 << 48);
        self.rings.reset_after_fork();
        self.head.store(next, Release);
        self.tail.store(next, Release);
    }
}

/// The first position from `head` on that may still wait, in a ring whose cells have all been used.
#[cold]
fn skip_laps(
    head: Position,
    ring: &[AtomicU64],
    waiting: &dyn Fn(u32) -> Option<Ticket>,
) -> Position {
    let distance = |ticket: Ticket| ticket.with(0).wrapping_sub(head.ticket().with(0)) as i64;
    let nearest = ring.iter().map(|cell| {
        let cell = Cell(cell.load(SeqCst));
        let waiter = cell.node().and_then(waiting).map(distance).filter(|&it| it >= 0);
        waiter.unwrap_or(i64::MAX).min(distance(cell.ticket()).max(0))
    });
    Position(head.0.wrapping_add(nearest.min().unwrap_or(0) as u64))
}

#[cfg(all(test, not(loom)))]
mod tests {
    use std::cell::{Cell, RefCell};
    use std::collections::VecDeque;

    use super::*;

    /// Waiters on one thread, with a plain list of them to compare with.
    #[derive(Default)]
    struct Waiters {
        ring: Ring,
        nodes: RefCell<Vec<Option<Ticket>>>,
        list: VecDeque<(u32, Ticket)>,
        looks: Cell<usize>,
    }

    impl Waiters {
        fn waiting(&self, node: u32) -> Option<Ticket> {
            self.looks.set(self.looks.get() + 1);
            self.nodes.borrow()[node as usize]
        }

        fn join(&mut self) {
            let nodes = self.nodes.get_mut();
            let node = nodes.iter().position(Option::is_none).unwrap_or(nodes.len());
            nodes.resize(nodes.len().max(node + 1), None);
            let count = nodes.len() as u32;
            let prepare = |ticket| self.nodes.borrow_mut()[node] = Some(ticket);
            let ticket = self.ring.join(node as u32, || count, |it| self.waiting(it), prepare);
            self.list.push_back((node as u32, ticket));
        }

        fn leave(&mut self, at: usize) {
            self.nodes.get_mut()[self.list.remove(at).unwrap().0 as usize] = None;
        }

        fn check(&self) {
            let oldest = self.ring.oldest(|node| node, |node| self.waiting(node));
            assert_eq!(oldest, self.list.front().copied());
        }
    }

    #[test]
    fn finds_the_oldest_across_growth_laps_and_a_ticket_wrap() {
        for seed in 0..20 {
            let (mut all, mut random) = (Waiters::default(), fastrand::Rng::with_seed(seed));
            let start = 0u64.wrapping_sub(random.u64(..3000) * Ticket::STEP);
            all.ring.head.store(start, SeqCst);
            all.ring.tail.store(start, SeqCst);
            for step in 0..20_000 {
                // The queue grows and shrinks in turn, and the tail often lags.
                match (random.u8(..10), all.list.len()) {
                    (0..5, _) | (_, 0) => all.join(),
                    (5, _) if step % 2000 < 1000 => all.join(),
                    (6, _) if seed % 2 == 0 => all.leave(0),
                    (7, _) if step % 50 == 0 => all.ring.tail.store(start, SeqCst),
                    (_, len) => all.leave(len - 1 - random.usize(..len.min(3))),
                }
                all.check();
            }
        }
    }

    #[test]
    fn waiters_that_give_up_behind_an_old_one_cost_neither_memory_nor_a_long_walk() {
        let mut all = Waiters::default();
        all.join();
        for _ in 0..100_000 {
            all.join();
            all.leave(1);
        }
        all.join();
        all.leave(0);
        all.looks.set(0);
        all.check();
        assert!(all.looks.get() <= 32 && all.ring.bytes() == 64, "{}", all.looks.get());
    }
}
