//! Joining and leaving the queue, and granting capacity to a waiter.

use std::task::Waker;

use super::ticket::Ticket;
use super::tree::{self, TournamentTree};
use crate::sync::{IndexStack, Link, SegmentedVec, WakerCell};
use crate::sys::{AtomicBool, AtomicU32, AtomicU64, Nanos, Relaxed, SeqCst};
use crate::types::{FlagWord, PoolFlags};

bitflags::bitflags! {
    /// A node's word is its leaf in the tree: `ticket | granted slot's index << 3 | flags`. A node
    /// with no flag is free.
    #[derive(Clone, Copy)]
    struct WaitFlags: u64 {
        /// The waiter is in the queue. A granter and the waiter race to end this, with one
        /// compare-and-swap each.
        const WAITING = tree::WAITING;
        /// The waiter has been granted a slot or a permit. Only the waiter ends this.
        const GRANTED = 2;
        /// A release has left a slot idle, and this waiter has to dispatch. The flag can be set
        /// together with either of the others.
        const NOTIFIED = 4;
    }
}

const ACTIVE: WaitFlags = WaitFlags::WAITING.union(WaitFlags::GRANTED);
const SLOT_SHIFT: u32 = 3;

fn flags_in(word: u64) -> WaitFlags {
    WaitFlags::from_bits_truncate(word)
}

/// What a waiter tells the granters.
#[derive(Clone, Copy)]
pub(crate) struct Waiter {
    pub lane: u32,
    pub since: Nanos,
    /// Whether it is a future or a fiber, which may be woken and yet not run.
    pub is_polled: bool,
    /// The CPU that it went to sleep on, or [`SPINNING`](Self::SPINNING). This is only a hint.
    pub cpu: u32,
}

impl Waiter {
    pub const SPINNING: u32 = u32::MAX - 1;
}

/// The fields of a [`Waiter`] are Relaxed: the store of the node's word publishes them. A granter
/// that reads a later waiter's fields fails its compare-and-swap of that word.
#[derive(Default)]
struct WaitNode {
    waker: WakerCell,
    since: AtomicU64,
    lane: AtomicU32,
    is_polled: AtomicBool,
    cpu: AtomicU32,
    link: Link,
}

/// Names one wait. It is outdated once its node has another ticket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct WaitId {
    node: u32,
    pub ticket: Ticket,
}

impl WaitId {
    pub fn to_word(self) -> u64 {
        self.ticket.with(self.node.into())
    }

    /// Whether `word` is this wait's, and has one of `flags`.
    fn owns(self, word: u64, flags: WaitFlags) -> bool {
        Ticket::in_word(word) == self.ticket && flags_in(word).intersects(flags)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct WaitStatus {
    /// The index of the slot that the waiter has been granted.
    pub grant: Option<u32>,
    pub is_notified: bool,
}

impl WaitStatus {
    fn of(word: u64) -> Self {
        let slot = ((word % Ticket::STEP) >> SLOT_SHIFT) as u32;
        Self {
            grant: flags_in(word).contains(WaitFlags::GRANTED).then_some(slot),
            is_notified: flags_in(word).contains(WaitFlags::NOTIFIED),
        }
    }
}

/// The queue keeps the count of its waiters in the pool flags, where the fast path sees it. A
/// `flags` argument is always the same pool's.
#[derive(Default)]
pub(crate) struct WaitQueue {
    next_ticket: AtomicU64,
    /// The number of nodes. Relaxed: it only has to give distinct numbers.
    len: AtomicU32,
    free: IndexStack,
    order: TournamentTree,
    nodes: SegmentedVec<WaitNode>,
}

impl WaitQueue {
    /// Adds a waiter, unless there are `limit` already. A shared budget supplies the `ticket`.
    #[inline]
    pub fn join(
        &self,
        flags: &FlagWord,
        limit: u32,
        waiter: Waiter,
        ticket: impl FnOnce() -> Option<Ticket>,
    ) -> Option<WaitId> {
        if !flags.add_waiter(limit) {
            return None;
        }
        let ticket = ticket().unwrap_or_else(|| Ticket::draw(&self.next_ticket));
        let free = self.free.pop(|node| &self.nodes.get(node).link);
        let id = WaitId { node: free.unwrap_or_else(|| self.len.fetch_add(1, Relaxed)), ticket };
        let node = self.nodes.get(id.node);
        node.since.store(waiter.since, Relaxed);
        node.lane.store(waiter.lane, Relaxed);
        node.cpu.store(waiter.cpu, Relaxed);
        node.is_polled.store(waiter.is_polled, Relaxed);
        self.word(id).store(ticket.with(WaitFlags::WAITING.bits()), SeqCst);
        self.order.propagate(id.node, ticket);
        Some(id)
    }

    /// Ends a wait, and gives its status at that instant. `None` if it had ended already.
    pub fn leave(&self, flags: &FlagWord, id: WaitId) -> Option<WaitStatus> {
        let status = WaitStatus::of(self.update(id, ACTIVE, |_| 0)?);
        if status.grant.is_none() {
            self.order.propagate(id.node, id.ticket);
            flags.remove_waiter();
        }
        let node = self.nodes.get(id.node);
        node.waker.clear();
        self.free.push(id.node, &node.link);
        Some(status)
    }

    /// Grants a slot to a waiter and wakes it. False if the wait has ended.
    pub fn grant(&self, flags: &FlagWord, id: WaitId, slot: u32) -> bool {
        let granted = WaitFlags::GRANTED.bits() | u64::from(slot) << SLOT_SHIFT;
        let grant = |word| word & !WaitFlags::WAITING.bits() | granted;
        let is_granted = self.update(id, WaitFlags::WAITING, grant).is_some();
        if is_granted {
            self.order.propagate(id.node, id.ticket);
            flags.remove_waiter();
            self.wake(id);
        }
        is_granted
    }

    /// Tells a waiter that it has to dispatch. False if the wait has ended.
    pub fn notify(&self, id: WaitId) -> bool {
        // Under load the waiter has been told already, and this costs neither a write nor a
        // wake-up.
        let word = self.word(id).load(SeqCst);
        if WaitStatus::of(word).is_notified {
            return id.owns(word, WaitFlags::WAITING);
        }
        let notify = |word| word | WaitFlags::NOTIFIED.bits();
        let is_notified = self.update(id, WaitFlags::WAITING, notify).is_some();
        if is_notified {
            self.wake(id);
        }
        is_notified
    }

    /// Clears `NOTIFIED`, so that the next release wakes the waiter again. The caller then
    /// dispatches.
    pub fn clear_notification(&self, id: WaitId) {
        self.update(id, WaitFlags::WAITING, |word| word & !WaitFlags::NOTIFIED.bits());
    }

    /// `None` if the wait has ended.
    pub fn status(&self, id: WaitId) -> Option<WaitStatus> {
        let word = self.word(id).load(SeqCst);
        id.owns(word, ACTIVE).then(|| WaitStatus::of(word))
    }

    /// Whether the wait goes on, and has no grant.
    pub fn is_waiting(&self, id: WaitId) -> bool {
        self.status(id).is_some_and(|status| status.grant.is_none())
    }

    /// The oldest waiter that has no grant.
    pub fn head(&self) -> Option<(WaitId, Waiter)> {
        self.order.oldest().map(|(node, ticket)| self.read(node, ticket))
    }

    /// The [`head`](Self::head), unless the pool is closed.
    pub fn next_to_serve(&self, flags: &FlagWord) -> Option<(WaitId, Waiter)> {
        let flags = flags.read();
        (flags.waiters() > 0 && !flags.contains(PoolFlags::CLOSED)).then(|| self.head())?
    }

    pub fn has_older_than(&self, id: WaitId) -> bool {
        self.order.oldest().is_some_and(|(_, ticket)| ticket.is_older_than(id.ticket))
    }

    /// The waiters that have a node and no grant. The pool flags count each a little earlier.
    pub fn waiting(&self) -> u32 {
        let words = (0..self.len.load(Relaxed)).map(|node| self.order.leaf(node).load(SeqCst));
        words.filter(|&word| flags_in(word).contains(WaitFlags::WAITING)).count() as u32
    }

    /// Every wait, granted or not.
    pub fn iter(&self) -> impl Iterator<Item = (WaitId, Waiter)> {
        (0..).zip(self.nodes.iter()).filter_map(|(node, _)| {
            let word = self.order.leaf(node).load(SeqCst);
            flags_in(word).intersects(ACTIVE).then(|| self.read(node, Ticket::in_word(word)))
        })
    }

    /// The inverse of [`WaitId::to_word`], for a number that may be from anywhere.
    pub fn id_of(&self, word: u64) -> Option<WaitId> {
        let node = (word % Ticket::STEP) as u32;
        (node < self.len.load(Relaxed)).then_some(WaitId { node, ticket: Ticket::in_word(word) })
    }

    pub fn set_cpu(&self, id: WaitId, cpu: u32) {
        self.nodes.get(id.node).cpu.store(cpu, Relaxed);
    }

    /// Sets whom to wake. The caller then reads the wait's status again.
    pub fn set_waker(&self, id: WaitId, waker: &Waker) {
        self.nodes.get(id.node).waker.set(waker);
    }

    /// If the node has another waiter by now, that one wakes once for nothing.
    pub fn wake(&self, id: WaitId) {
        self.nodes.get(id.node).waker.wake();
    }

    pub fn wake_all(&self) {
        self.nodes.iter().for_each(|node| node.waker.wake());
    }

    pub fn bytes(&self) -> usize {
        self.nodes.bytes() + self.order.bytes()
    }

    /// Empties the queue. Tickets go on rising, so inherited ids are outdated.
    pub fn reset_after_fork(&self) {
        self.len.store(0, Relaxed);
        self.free.reset_after_fork();
        self.order.reset_after_fork();
        self.nodes.reset_after_fork();
    }

    fn word(&self, id: WaitId) -> &AtomicU64 {
        self.order.leaf(id.node)
    }

    /// Changes a wait's word if that has one of `flags`, and gives the word as it was.
    fn update(&self, id: WaitId, flags: WaitFlags, change: impl Fn(u64) -> u64) -> Option<u64> {
        let change = |word| id.owns(word, flags).then(|| change(word));
        self.word(id).fetch_update(SeqCst, SeqCst, change).ok()
    }

    fn read(&self, index: u32, ticket: Ticket) -> (WaitId, Waiter) {
        let node = self.nodes.get(index);
        let waiter = Waiter {
            lane: node.lane.load(Relaxed),
            since: node.since.load(Relaxed),
            cpu: node.cpu.load(Relaxed),
            is_polled: node.is_polled.load(Relaxed),
        };
        (WaitId { node: index, ticket }, waiter)
    }
}
