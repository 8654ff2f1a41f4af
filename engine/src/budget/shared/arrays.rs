//! Where the arrays of [`SharedLayout`] lie, for code that deals in the file's pages.

use std::mem::offset_of;
use std::ops::Range;

use super::layout::{ROOM, SharedLayout};

#[derive(Clone, Copy)]
pub(super) struct Array {
    offset: usize,
    entry_size: usize,
}

macro_rules! array {
    ($field:ident) => {
        Array::new(offset_of!(SharedLayout, $field), |layout| &layout.$field)
    };
}

pub(super) const IDS: Array = array!(ids);
pub(super) const DEMANDS: Array = array!(demands);
pub(super) const MAX_SIZES: Array = array!(max_sizes);
pub(super) const PERMITS: Array = array!(permits);
pub(super) const PERMIT_LINES: Array = array!(permit_lines);

/// The arrays that have one kind of index.
#[derive(Clone, Copy)]
pub(super) enum Table {
    Members,
    Permits,
    Processes,
}

impl Table {
    pub fn arrays(self) -> &'static [Array] {
        const BY_MEMBER: &[Array] = &[
            IDS,
            DEMANDS,
            MAX_SIZES,
            array!(member_lines),
            array!(accepts_until),
            array!(waiting_since),
            array!(pids),
        ];
        const BY_PROCESS: &[Array] = &[array!(notifications)];
        match self {
            Self::Members => BY_MEMBER,
            Self::Permits => &[PERMITS, PERMIT_LINES],
            Self::Processes => BY_PROCESS,
        }
    }
}

impl Array {
    /// The function only names the type of an entry.
    const fn new<T>(offset: usize, _: fn(&SharedLayout) -> &[T; ROOM]) -> Self {
        Self { offset, entry_size: size_of::<T>() }
    }

    /// The bytes of the layout that hold these entries.
    pub fn bytes(self, entries: Range<usize>) -> Range<usize> {
        self.offset + entries.start * self.entry_size..self.offset + entries.end * self.entry_size
    }

    /// The entries that begin in these bytes of the layout.
    pub fn entries(self, bytes: &Range<usize>) -> Range<usize> {
        let index = |at: usize| at.saturating_sub(self.offset).div_ceil(self.entry_size).min(ROOM);
        index(bytes.start)..index(bytes.end)
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn every_array_is_in_a_table() {
        let tables = [Table::Members, Table::Permits, Table::Processes];
        let arrays = tables.into_iter().flat_map(Table::arrays);
        let bytes: usize = arrays.map(|array| array.bytes(0..ROOM).len()).sum();
        assert_eq!(IDS.offset + bytes, size_of::<SharedLayout>());
    }
}
