//! A list of waits that may be served out of turn, such as those above level 0. Finding one then
//! takes no walk through the whole queue.

use std::sync::atomic::AtomicU64;

use once_cell::race::OnceBox;

use super::wait_queue::{WaitId, WaitQueue};
use crate::sync::SegmentedVec;
use crate::sys::SeqCst;

/// Each cell is 0, or the complement of a wait's word. A cell whose wait has ended is free, so a
/// waiter that leaves does nothing here. loom does not model it.
///
/// `SeqCst`: a waiter adds itself and then dispatches, while whoever frees capacity then reads this.
#[derive(Default)]
pub(crate) struct NestedWaits(OnceBox<SegmentedVec<AtomicU64>>);

fn waiting(queue: &WaitQueue, cell: u64) -> Option<WaitId> {
    (cell != 0).then(|| queue.id_of(!cell))?.filter(|id| id.is_waiting())
}

impl NestedWaits {
    pub fn add(&self, queue: &WaitQueue, id: WaitId) {
        let cells = self.0.get_or_init(Box::default);
        let take = |cell| waiting(queue, cell).is_none().then_some(!id.to_word());
        (0..).find(|&at| cells.get(at).fetch_update(SeqCst, SeqCst, take).is_ok());
    }

    /// The waits that have no grant.
    pub fn iter(&self, queue: &WaitQueue) -> impl Iterator<Item = WaitId> {
        let cells = self.0.get().into_iter().flat_map(SegmentedVec::iter);
        cells.filter_map(|cell| waiting(queue, cell.load(SeqCst)))
    }

    /// The oldest wait of at least `level` that has no grant.
    pub fn oldest(&self, queue: &WaitQueue, level: u8) -> Option<WaitId> {
        self.iter(queue)
            .filter(|id| id.level() >= level)
            .reduce(|a, b| if b.is_older_than(a) { b } else { a })
    }

    pub fn bytes(&self) -> usize {
        self.0.get().map_or(0, |it| size_of_val(it) + it.bytes())
    }
}
