//! Recognising a file that holds what no member ever writes.

use std::ops::Range;

use super::arrays::{Array, DEMANDS, IDS, MAX_SIZES, PERMIT_LINES, PERMITS};
use super::layout::{DemandFlags, MemberId, ROOM, SharedLayout};
use crate::queue::Ticket;
use crate::sys::SeqCst;

impl SharedLayout {
    /// Names a damaged part. `data` has the ranges of the layout's bytes that are not holes, and of
    /// the arrays only those are read. Members may be at work meanwhile, so each word is read
    /// before the high-water mark that covers it.
    pub(super) fn damage(&self, data: &[Range<usize>]) -> Option<&'static str> {
        let entries = |array: Array| data.iter().flat_map(move |bytes| array.entries(bytes));
        let is_used_member = |index: usize| self.member_indices().contains(&index);
        let is_used_permit = |index: usize| self.permit_indices().contains(&index);
        let is_id = |word: u64| word >> 63 == 1;
        let is_demand = |word: u64| {
            let flags = DemandFlags::from_bits(word % Ticket::STEP);
            flags.is_some_and(|flags| flags.contains(DemandFlags::WAITING))
        };
        let is_valid_id = |index: usize| {
            let id = self.ids[index].load(SeqCst);
            id == 0 || is_id(id) && MemberId(id).index() == index && is_used_member(index)
        };
        let is_valid_demand = |index: usize| {
            let demand = self.demands[index].load(SeqCst);
            demand == 0 || is_demand(demand) && is_used_member(index)
        };
        let is_valid_max_size = |index: usize| {
            let max_size = self.max_sizes[index].load(SeqCst) as usize;
            max_size == 0 || max_size <= ROOM && is_used_member(index)
        };
        let is_valid_permit = |index: usize| {
            let word = self.permits[index].load(SeqCst);
            word == 0 || is_id(word) && is_used_permit(index)
        };
        let is_valid_line = |index: usize| {
            let stats = &self.permit_lines[index].stats;
            stats.is_valid() && (stats.uses() == 0 || is_used_permit(index))
        };
        let marks = [&self.members_used, &self.permits_used].map(|it| it.load(SeqCst) as usize);
        if marks.iter().any(|&mark| mark > ROOM)
            || self.try_refused.load(SeqCst) > 1
            || self.next_serial.load(SeqCst) == 0
        {
            Some("header")
        } else if !self.circuit.is_valid() {
            Some("breaker")
        } else if !(entries(IDS).all(is_valid_id)
            && entries(DEMANDS).all(is_valid_demand)
            && entries(MAX_SIZES).all(is_valid_max_size))
        {
            Some("table of workers")
        } else if !(entries(PERMITS).all(is_valid_permit)
            && entries(PERMIT_LINES).all(is_valid_line))
        {
            Some("table of permits")
        } else {
            None
        }
    }
}
