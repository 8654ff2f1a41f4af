//! Where a shared budget keeps the records of its leases.

use super::file::{LeaseFile, PoolFile};
use crate::metrics::LeaseRecord;
use crate::sync::SegmentedVec;

/// A budget's lease records, by permit index.
pub(super) enum LeaseTable {
    Memory(Box<SegmentedVec<LeaseRecord>>),
    /// With the nonce of the budget's file.
    File(LeaseFile, u64),
}

impl LeaseTable {
    pub fn new(file: Option<&PoolFile>) -> Self {
        match file {
            Some(file) => Self::File(LeaseFile::beside(&file.path), file.nonce),
            None => Self::Memory(Box::default()),
        }
    }
}
