//! Finds the oldest waiter without a lock, in time that grows with the logarithm of their number.
//!
//! Each segment of seats is the leaves of a tree, and each inner node holds the oldest ticket
//! below it. Whoever changes a leaf refreshes each node above it: read the node, read the children,
//! exchange. If that fails twice, the thread that won the second time began after the change and
//! has carried it up (Jayanti's f-array). A waiter that gives up leaves nothing behind, which a
//! linked queue cannot offer without a lock.

use super::segments::{self, Segments, Shape};
use crate::sys::{AtomicU64, FAN_OUT, Relaxed, SeqCst};

/// Every word is `ticket << 24 | rest << 1 | WAITING`. In a node, `rest` is a version; in a leaf
/// it is the queue's to use.
pub(crate) const TICKET_STEP: u64 = 1 << 24;
pub(super) const WAITING: u64 = 1;

pub(super) fn ticket(word: u64) -> u64 {
    word & !(TICKET_STEP - 1)
}

/// Tickets wrap, so they compare by distance.
pub(crate) fn is_older(a: u64, b: u64) -> bool {
    (ticket(a).wrapping_sub(ticket(b)) as i64) < 0
}

/// The position and ticket of the oldest among `words` that is waiting. `near` is any recent
/// ticket. Which one wins is unpredictable, so this takes a minimum and does not branch.
#[inline]
fn oldest_of<'a>(
    words: impl IntoIterator<Item = &'a AtomicU64>,
    near: u64,
) -> Option<(usize, u64)> {
    let key = |(at, word): (usize, &AtomicU64)| {
        let word = word.load(SeqCst);
        let key = (ticket(word).wrapping_sub(near) | at as u64) as i64;
        std::hint::select_unpredictable(word & WAITING != 0, key, i64::MAX)
    };
    let best = words.into_iter().enumerate().map(key).fold(i64::MAX, i64::min);
    (best != i64::MAX)
        .then(|| ((best as u64 % TICKET_STEP) as usize, ticket(best as u64).wrapping_add(near)))
}

/// A tree in an array: the inner nodes, root first, and then the leaves.
struct Tree;

impl Tree {
    fn nodes(segment: usize) -> usize {
        (segments::size(segment) - 1).div_ceil(FAN_OUT - 1)
    }
}

impl Shape for Tree {
    fn len(segment: usize) -> usize {
        Self::nodes(segment) + segments::size(segment)
    }
}

#[inline]
fn oldest_child(tree: &[AtomicU64], node: usize, near: u64) -> Option<(usize, u64)> {
    let first = node * FAN_OUT + 1;
    let (child, ticket) = match tree[first..].first_chunk::<FAN_OUT>() {
        Some(full) => oldest_of(full, near),
        None => oldest_of(&tree[first..], near),
    }?;
    Some((first + child, ticket))
}

fn parent(at: usize) -> Option<usize> {
    Some(at.checked_sub(1)? / FAN_OUT)
}

/// Refreshes `node` and everything above it.
fn refresh(tree: &[AtomicU64], node: usize, near: u64) {
    for node in std::iter::successors(Some(node), |&node| parent(node)) {
        let attempt = || {
            let before = tree[node].load(SeqCst);
            let version = (before | WAITING).wrapping_add(1) % TICKET_STEP;
            let oldest = oldest_child(tree, node, near).map_or(0, |(_, ticket)| ticket | WAITING);
            tree[node].compare_exchange(before, oldest | version, SeqCst, SeqCst)
        };
        let _ = attempt().or_else(|_| attempt());
    }
}

#[derive(Default)]
pub(super) struct Tournament {
    trees: Segments<AtomicU64, Tree>,
    /// `ticket | seat` of the last winner. While that still waits, nobody who had a place before it
    /// does. Relaxed: it is only believed once its leaf agrees.
    winner: AtomicU64,
}

impl Tournament {
    fn find(&self, seat: u32) -> (&[AtomicU64], usize) {
        let (segment, offset) = segments::locate(seat);
        (self.trees.ensure(segment), Tree::nodes(segment) + offset)
    }

    pub fn forget(&self) {
        self.trees.forget();
        self.winner.store(ticket(self.winner.load(Relaxed)), Relaxed);
    }

    pub fn bytes(&self) -> usize {
        self.trees.bytes()
    }

    pub fn leaf(&self, seat: u32) -> &AtomicU64 {
        let (tree, leaf) = self.find(seat);
        &tree[leaf]
    }

    /// Must follow each change of a leaf's `WAITING` bit, with the ticket that came or went.
    pub fn changed(&self, seat: u32, ticket: u64) {
        let (tree, leaf) = self.find(seat);
        refresh(tree, (leaf - 1) / FAN_OUT, ticket);
    }

    /// The oldest waiting leaf: its seat and its ticket.
    #[inline]
    pub fn oldest(&self) -> Option<(u32, u64)> {
        let last = self.winner.load(Relaxed);
        let (seat, last) = ((last % TICKET_STEP) as u32, ticket(last));
        let word = self.leaf(seat).load(SeqCst);
        if word & WAITING != 0 && ticket(word) == last {
            return Some((seat, last));
        }
        let (seat, ticket) = self.play(last)?;
        self.winner.store(ticket | u64::from(seat), Relaxed);
        Some((seat, ticket))
    }

    fn play(&self, near: u64) -> Option<(u32, u64)> {
        loop {
            let (segment, root) = oldest_of(self.trees.segments().map(|tree| &tree[0]), near)?;
            let (tree, nodes) = (self.trees.ensure(segment), Tree::nodes(segment));
            let mut node = 0;
            while let Some((child, _)) = oldest_child(tree, node, root).filter(|it| it.1 == root) {
                if child >= nodes {
                    return Some((segments::index_of(segment, child - nodes), root));
                }
                node = child;
            }
            // The node is behind its children. Whoever changed them may be stalled, so help.
            refresh(tree, node, root);
        }
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn finds_the_oldest_across_segments_and_a_ticket_wrap() {
        const SEATS: u64 = 700;
        let tournament = Tournament::default();
        let first = 0u64.wrapping_sub(300 * TICKET_STEP);
        // 337 and 700 share no factor, so this visits every seat, out of order.
        let seat = |arrival: u64| (arrival * 337 % SEATS) as u32;
        let set = |arrival: u64, waiting: u64| {
            let word = first.wrapping_add(arrival * TICKET_STEP) | waiting;
            tournament.leaf(seat(arrival)).store(word, SeqCst);
        };
        for arrival in 0..SEATS {
            set(arrival, WAITING);
            tournament.changed(seat(arrival), first);
        }
        for arrival in 0..SEATS {
            assert_eq!(tournament.oldest().unwrap().0, seat(arrival));
            set(arrival, 0);
            // Every other leaver stalls before its refresh.
            if arrival % 2 == 0 {
                tournament.changed(seat(arrival), first);
            }
        }
        assert_eq!(tournament.oldest(), None);
    }
}
