//! Finds the oldest waiter without a lock, in time that grows with the logarithm of their number.
//!
//! Each segment of seats is the leaves of a tree, and each inner node holds the oldest ticket
//! below it. Whoever changes a leaf refreshes each node above it: read the node, read the children,
//! exchange. If that fails twice, the thread that won the second time began after the change and
//! has carried it up (Jayanti's f-array). A waiter that gives up leaves nothing behind, which a
//! linked queue cannot offer without a lock.

use super::segments::{self, Segments, Shape};
use crate::sys::{AtomicU64, FAN_OUT, SeqCst};

/// Every word is `ticket << 24 | rest << 1 | WAITING`. In a node, `rest` is a version; in a leaf
/// it is the queue's to use.
pub(super) const TICKET_STEP: u64 = 1 << 24;
pub(super) const WAITING: u64 = 1;

pub(super) fn ticket(word: u64) -> u64 {
    word & !(TICKET_STEP - 1)
}

/// Tickets wrap, so they compare by distance.
pub(super) fn is_older(a: u64, b: u64) -> bool {
    (ticket(a).wrapping_sub(ticket(b)) as i64) < 0
}

/// The position and word of the oldest among `words` that is waiting.
fn oldest_of<'a>(words: impl IntoIterator<Item = &'a AtomicU64>) -> Option<(usize, u64)> {
    let words = words.into_iter().map(|word| word.load(SeqCst)).enumerate();
    words
        .filter(|(_, word)| word & WAITING != 0)
        .reduce(|best, next| if is_older(next.1, best.1) { next } else { best })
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

fn oldest_child(tree: &[AtomicU64], node: usize) -> Option<(usize, u64)> {
    let first = node * FAN_OUT + 1;
    let (child, word) = oldest_of(&tree[first..tree.len().min(first + FAN_OUT)])?;
    Some((first + child, word))
}

fn parent(at: usize) -> Option<usize> {
    Some(at.checked_sub(1)? / FAN_OUT)
}

/// Refreshes `node` and everything above it.
fn refresh(tree: &[AtomicU64], node: usize) {
    for node in std::iter::successors(Some(node), |&node| parent(node)) {
        let attempt = || {
            let before = tree[node].load(SeqCst);
            let version = (before | WAITING).wrapping_add(1) % TICKET_STEP;
            let oldest = oldest_child(tree, node).map_or(0, |(_, word)| ticket(word) | WAITING);
            tree[node].compare_exchange(before, oldest | version, SeqCst, SeqCst)
        };
        let _ = attempt().or_else(|_| attempt());
    }
}

#[derive(Default)]
pub(super) struct Tournament(Segments<AtomicU64, Tree>);

impl Tournament {
    fn find(&self, seat: u32) -> (&[AtomicU64], usize) {
        let (segment, offset) = segments::locate(seat);
        (self.0.ensure(segment), Tree::nodes(segment) + offset)
    }

    pub fn forget(&self) {
        self.0.forget();
    }

    pub fn bytes(&self) -> usize {
        self.0.bytes()
    }

    pub fn leaf(&self, seat: u32) -> &AtomicU64 {
        let (tree, leaf) = self.find(seat);
        &tree[leaf]
    }

    /// Must follow each change of a leaf's `WAITING` bit.
    pub fn changed(&self, seat: u32) {
        let (tree, leaf) = self.find(seat);
        refresh(tree, (leaf - 1) / FAN_OUT);
    }

    /// The oldest waiting leaf: its seat and its word.
    pub fn oldest(&self) -> Option<(u32, u64)> {
        loop {
            let (segment, root) = oldest_of(self.0.segments().map(|tree| &tree[0]))?;
            let (tree, nodes) = (self.0.ensure(segment), Tree::nodes(segment));
            let mut node = 0;
            while let Some((child, word)) = oldest_child(tree, node) {
                if ticket(word) != ticket(root) {
                    break;
                } else if child >= nodes {
                    return Some((segments::index_of(segment, child - nodes), word));
                }
                node = child;
            }
            // The node is behind its children. Whoever changed them may be stalled, so help.
            refresh(tree, node);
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
            tournament.changed(seat(arrival));
        }
        for arrival in 0..SEATS {
            assert_eq!(tournament.oldest().unwrap().0, seat(arrival));
            set(arrival, 0);
            // Every other leaver stalls before its refresh.
            if arrival % 2 == 0 {
                tournament.changed(seat(arrival));
            }
        }
        assert_eq!(tournament.oldest(), None);
    }
}
