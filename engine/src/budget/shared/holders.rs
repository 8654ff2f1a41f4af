//! Who holds a shared budget's permits, and the records of their leases.
//!
//! A record names the member that wrote it, and counts only while that member has the permit. So a
//! dead member's record is ignored, as is one under a member that keeps no records.

use std::cell::LazyCell;

use super::file::LeaseReader;
use super::layout::{HeldPermit, MemberId, PermitFlags, SharedLayout};
use super::lease_table::LeaseTable;
use super::member::Member;
use super::segment::SharedBudget;
use crate::metrics::{Holder, Holders, Holding, LeaseDetails, LeaseRecord, RecordCopy};
use crate::sys::{self, Nanos, Relaxed};

/// Member ids start again in each new file of a name, and the records may outlast the old file.
fn owner(member: MemberId, nonce: u64) -> u64 {
    member.0 ^ nonce
}

fn list(
    layout: &SharedLayout,
    is_alive: impl Fn(MemberId) -> bool,
    nonce: u64,
    copy: impl Fn(usize) -> Option<RecordCopy>,
) -> Holders {
    let describe = |permit: HeldPermit| {
        let stats = &layout.permit_lines[permit.index].stats;
        let (holding, thread) = match () {
            () if permit.has(PermitFlags::RESERVED) => (Holding::Reserved, 0),
            () if permit.has(PermitFlags::LEAVING | PermitFlags::ARRIVING) => (Holding::Moving, 0),
            () if stats.is_idle() => (Holding::Idle, stats.thread()),
            () => (Holding::InUse, stats.thread()),
        };
        let process = layout.pids[permit.holder.index()].load(Relaxed);
        let read =
            || LeaseDetails::read(|| copy(permit.index), owner(permit.holder, nonce), sys::now());
        (Holder { process, thread, holding }, (holding == Holding::InUse).then(read).flatten())
    };
    Holders::new(layout.held_permits().filter(|permit| is_alive(permit.holder)).map(describe))
}

/// The holders of a host budget whose records `open` gives, among the members that are alive.
pub(super) fn list_in_file(
    layout: &SharedLayout,
    is_alive: impl Fn(MemberId) -> bool,
    open: impl FnOnce() -> Option<LeaseReader>,
    nonce: u64,
) -> Holders {
    let reader = LazyCell::new(open);
    list(layout, is_alive, nonce, |permit| reader.as_ref()?.copy(permit))
}

impl SharedBudget {
    /// This asks the kernel about the holders only, and not about every member.
    pub fn list_holders(&self) -> Holders {
        let is_alive = |member: MemberId| {
            self.layout().is_member(member)
                && self.file.as_ref().is_none_or(|file| file.is_alive(member.process_index()))
        };
        self.holders_among(is_alive)
    }

    pub(super) fn holders_among(&self, is_alive: impl Fn(MemberId) -> bool) -> Holders {
        match &self.leases {
            LeaseTable::File(file, nonce) => {
                list_in_file(self.layout(), is_alive, || LeaseReader::open(&file.path), *nonce)
            }
            LeaseTable::Memory(records) => list(self.layout(), is_alive, 0, |permit| {
                records.find(permit as u32).map(LeaseRecord::copy)
            }),
        }
    }
}

impl Member {
    /// Begins the record of a lease on one of the member's permits. False if there is no room.
    pub fn begin_lease(&self, permit: u32, now: Nanos) -> bool {
        let (record, nonce) = match &self.budget.leases {
            LeaseTable::Memory(records) => (Some(records.get(permit)), 0),
            LeaseTable::File(file, nonce) => {
                (file.find(permit as usize).or_else(|| file.map(permit as usize)), *nonce)
            }
        };
        record.inspect(|record| record.begin(owner(self.id, nonce), now)).is_some()
    }

    pub fn lease_record(&self, permit: u32) -> Option<&LeaseRecord> {
        match &self.budget.leases {
            LeaseTable::Memory(records) => records.find(permit),
            LeaseTable::File(file, _) => file.find(permit as usize),
        }
    }
}
