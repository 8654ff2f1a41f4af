//! One budget for several pools: those of one name, in a process or on a host.
//!
//! Each pool keeps its own slots, lanes and waiters, and is a [`Member`] of a [`Ledger`], which
//! holds the permits, each member's oldest waiter, the breaker and the counters. In host scope the
//! ledger is a file. It holds no pointer and no lock, and every number in it is checked before it
//! is used as an index.
//!
//! # Why a death loses nothing
//!
//! Whatever a member has is one word that names it, so there is no count to fall out of step. The
//! kernel holds a lock for each process, and whoever finds one gone frees those words. A process
//! that dies or stops half-way through serving the queue only delays it: each member that waits
//! *patrols*, and does again whatever anybody else could have owed it.

mod anchor;
mod file;
mod folder;
mod format;
mod holding;
mod ledger;
pub(crate) mod ledgers;
mod member;
pub(crate) mod onlooker;
mod orders;
mod parcel;
mod sheet;
mod sweep;
mod voyage;
mod wants;

use std::fmt;
use std::path::Path;

pub(crate) use self::ledger::Ledger;
pub(crate) use self::member::Member;
pub(crate) use self::orders::Order;
pub(crate) use self::parcel::{Delivery, History, Parcel};
pub(crate) use self::voyage::Addressee;

/// The largest budget of a named pool, and the most pools that can share it at once.
pub const MAX_SHARED: u32 = 4096;

/// Who shares a named pool's budget.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scope {
    /// The pools of that name in this process.
    #[default]
    Process = 0,
    /// The pools of that name in every process of this user that has the same folder.
    Host = 1,
}

/// Why a named pool cannot reach its budget. The message names the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SharingError(pub(crate) String);

impl SharingError {
    /// The path is quoted and escaped, so the message is one line of plain text.
    fn at(path: &Path, cause: impl fmt::Display) -> Self {
        Self(format!("{path:?} {cause}"))
    }
}

impl fmt::Display for SharingError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for SharingError {}
