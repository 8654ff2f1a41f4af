//! A tournament tree, which finds the oldest waiter without a lock in logarithmic time.
//!
//! Each segment of wait nodes is the leaves of one tree, and each inner node holds the oldest
//! ticket below it. Whoever changes a leaf refreshes each node above it: it reads the node, reads
//! the children, and does a compare-and-swap. If that fails twice, the thread that won the second
//! time began after the change, and has carried the change up (Jayanti's f-array). So a waiter that
//! gives up leaves nothing behind, which a linked queue cannot offer without a lock.

use super::ticket::Ticket;
use crate::sync::segmented_vec::{self, SegmentedVec, Shape};
use crate::sys::{AtomicU64, Relaxed, SeqCst};

/// The children of an inner node. Eight words fill a cache line.
const FAN_OUT: usize = if cfg!(loom) { 2 } else { 8 };

/// Every word has a ticket, and this bit if the ticket is waiting. The other low bits are a version
/// in an inner node, and the queue's to use in a leaf.
pub(super) const WAITING: u64 = 1;

/// The position and the ticket of the oldest waiting word. `near` is any recent ticket. The winner
/// is unpredictable, so this takes a minimum and does not branch.
#[inline]
fn oldest_of<'a>(
    words: impl IntoIterator<Item = &'a AtomicU64>,
    near: Ticket,
) -> Option<(usize, Ticket)> {
    let key = |(at, word): (usize, &AtomicU64)| {
        let word = word.load(SeqCst);
        let key = Ticket::in_word(word).with(0).wrapping_sub(near.with(0)) | at as u64;
        std::hint::select_unpredictable(word & WAITING != 0, key as i64, i64::MAX)
    };
    let best = words.into_iter().enumerate().map(key).fold(i64::MAX, i64::min);
    let ticket = Ticket::in_word((best as u64).wrapping_add(near.with(0)));
    (best != i64::MAX).then_some(((best as u64 % Ticket::STEP) as usize, ticket))
}

/// A tree in an array: the inner nodes, root first, and then the leaves.
struct Heap;

impl Heap {
    fn inner_nodes(segment: usize) -> usize {
        (segmented_vec::size(segment) - 1).div_ceil(FAN_OUT - 1)
    }
}

impl Shape for Heap {
    fn len(segment: usize) -> usize {
        Self::inner_nodes(segment) + segmented_vec::size(segment)
    }
}

#[inline]
fn oldest_child(tree: &[AtomicU64], node: usize, near: Ticket) -> Option<(usize, Ticket)> {
    let first = node * FAN_OUT + 1;
    let (child, ticket) = match tree[first..].first_chunk::<FAN_OUT>() {
        Some(full) => oldest_of(full, near),
        None => oldest_of(&tree[first..], near),
    }?;
    Some((first + child, ticket))
}

/// Refreshes `node` and every node above it.
fn refresh(tree: &[AtomicU64], node: usize, near: Ticket) {
    for node in std::iter::successors(Some(node), |node| Some(node.checked_sub(1)? / FAN_OUT)) {
        let attempt = || {
            let before = tree[node].load(SeqCst);
            let version = (before | WAITING).wrapping_add(1) % Ticket::STEP;
            let oldest = oldest_child(tree, node, near).map_or(0, |(_, it)| it.with(WAITING));
            tree[node].compare_exchange(before, oldest | version, SeqCst, SeqCst)
        };
        let _ = attempt().or_else(|_| attempt());
    }
}

#[derive(Default)]
pub(super) struct TournamentTree {
    trees: SegmentedVec<AtomicU64, Heap>,
    /// The ticket and the leaf index of the last winner, which stays the oldest for as long as it
    /// waits. Relaxed: it is only believed once its leaf agrees.
    winner: AtomicU64,
}

impl TournamentTree {
    fn find(&self, index: u32) -> (&[AtomicU64], usize) {
        let (segment, offset) = segmented_vec::locate(index);
        (self.trees.ensure(segment), Heap::inner_nodes(segment) + offset)
    }

    pub fn leaf(&self, index: u32) -> &AtomicU64 {
        let (tree, leaf) = self.find(index);
        &tree[leaf]
    }

    /// Must follow each change of a leaf's `WAITING` bit, with the ticket that came or went.
    pub fn propagate(&self, index: u32, ticket: Ticket) {
        let (tree, leaf) = self.find(index);
        refresh(tree, (leaf - 1) / FAN_OUT, ticket);
    }

    /// The index and the ticket of the oldest waiting leaf.
    #[inline]
    pub fn oldest(&self) -> Option<(u32, Ticket)> {
        let last = self.winner.load(Relaxed);
        let (index, last) = ((last % Ticket::STEP) as u32, Ticket::in_word(last));
        let word = self.leaf(index).load(SeqCst);
        if word & WAITING != 0 && Ticket::in_word(word) == last {
            return Some((index, last));
        }
        let (index, ticket) = self.descend(last)?;
        self.winner.store(ticket.with(index.into()), Relaxed);
        Some((index, ticket))
    }

    fn descend(&self, near: Ticket) -> Option<(u32, Ticket)> {
        loop {
            let (segment, root) = oldest_of(self.trees.segments().map(|tree| &tree[0]), near)?;
            let (tree, inner_nodes) = (self.trees.ensure(segment), Heap::inner_nodes(segment));
            let mut node = 0;
            while let Some((child, _)) = oldest_child(tree, node, root).filter(|it| it.1 == root) {
                if child >= inner_nodes {
                    return Some((segmented_vec::index_of(segment, child - inner_nodes), root));
                }
                node = child;
            }
            // The node lags behind its children. The thread that changed them may be stalled, so
            // help.
            refresh(tree, node, root);
        }
    }

    pub fn bytes(&self) -> usize {
        self.trees.bytes()
    }

    pub fn reset_after_fork(&self) {
        self.trees.reset_after_fork();
        self.winner.store(Ticket::in_word(self.winner.load(Relaxed)).with(0), Relaxed);
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn finds_the_oldest_across_segments_and_a_ticket_wrap() {
        const LEAVES: u64 = 700;
        let tree = TournamentTree::default();
        let ticket = |arrival: u64| Ticket::in_word(arrival.wrapping_sub(300) << 24);
        // 337 and 700 share no factor, so this visits every leaf, out of order.
        let leaf = |arrival: u64| (arrival * 337 % LEAVES) as u32;
        for arrival in 0..LEAVES {
            tree.leaf(leaf(arrival)).store(ticket(arrival).with(WAITING), SeqCst);
            tree.propagate(leaf(arrival), ticket(0));
        }
        for arrival in 0..LEAVES {
            assert_eq!(tree.oldest().unwrap().0, leaf(arrival));
            tree.leaf(leaf(arrival)).store(ticket(arrival).with(0), SeqCst);
            // Every other waiter that leaves stalls before its refresh.
            if arrival % 2 == 0 {
                tree.propagate(leaf(arrival), ticket(0));
            }
        }
        assert_eq!(tree.oldest(), None);
    }
}
