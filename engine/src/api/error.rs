//! Why an acquire failed.

use std::fmt;

use crate::driver::Failure;
use crate::metrics::Holders;
use crate::raw::{self, Core};
use crate::types::{AcquireError, BoxError, CycleError, SharingError};

/// Why an acquire gave no lease.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// A try found no capacity.
    Saturated,
    /// The wait ran out. The counts are from just afterwards.
    #[non_exhaustive]
    Timeout {
        /// Slots that were leased, being made or being destroyed.
        in_use: u32,
        /// Other callers in the queue.
        waiting: u32,
        /// Idle slots that were in other threads or members, which did not give them up in time.
        idle_elsewhere: u32,
        /// See [`Stats::server_limit`](crate::Stats::server_limit).
        server_limit: Option<u32>,
        /// Who held the permits. `None` unless the pool tracks its holders.
        holders: Option<Box<Holders>>,
    },
    /// The pool is closed.
    Closed,
    /// The factory failed, or panicked.
    Create(BoxError),
    /// The wait has no limit, and this thread holds every slot of a pinned pool.
    Deadlock,
    /// This thread holds a lease, and its wait closed a cycle with other threads or
    /// processes. They go on once it has returned its leases.
    Cycle(CycleError),
    /// The queue is full.
    TooManyWaiters,
    /// The circuit breaker is open.
    Unavailable,
    /// A named pool cannot reach its budget: another file has replaced its own, or a fork child
    /// cannot join anew.
    Sharing(SharingError),
}

impl Error {
    pub(crate) fn new(core: &Core, Failure(error, cause): Failure) -> Self {
        match (error, cause) {
            (AcquireError::CreateFailed, Some(cause)) => Self::Create(cause),
            (AcquireError::Saturated, _) => Self::Saturated,
            (AcquireError::Unavailable, _) => Self::Unavailable,
            (AcquireError::SharingFailed, _) => Self::Sharing(core.sharing_error()),
            (AcquireError::Deadlock, _) => Self::Deadlock,
            (AcquireError::Cycle, _) => Self::Cycle(raw::cycle_error(core)),
            (AcquireError::TooManyWaiters, _) => Self::TooManyWaiters,
            (AcquireError::Timeout, _) => {
                let stats = core.stats();
                Self::Timeout {
                    in_use: stats.in_use,
                    waiting: stats.waiting,
                    idle_elsewhere: stats.idle_elsewhere,
                    server_limit: stats.server_limit,
                    holders: core.tracks_holders().then(|| Box::new(core.holders())),
                }
            }
            // Besides `Closed`, this has the errors of an operation whose lane ended beneath it.
            _ => Self::Closed,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Saturated => f.write_str("the pool has no free capacity"),
            Self::Timeout { in_use, waiting, idle_elsewhere, server_limit, holders } => {
                write!(
                    f,
                    "timed out waiting for the pool: {in_use} in use, {waiting} waiting, \
                 {idle_elsewhere} idle in other workers"
                )?;
                if let Some(limit) = server_limit {
                    write!(f, ". The server has too many connections for more than {limit}")?;
                }
                let holders = holders.as_ref().filter(|it| it.is_informative());
                holders.map_or(Ok(()), |holders| write!(f, ". Held by {holders}"))
            }
            Self::Closed => f.write_str("the pool is closed"),
            Self::Create(cause) => write!(f, "the pool could not make a resource: {cause}"),
            Self::Deadlock => {
                f.write_str("this thread holds every slot, so it would wait for ever")
            }
            Self::Cycle(cause) => cause.fmt(f),
            Self::Unavailable => f.write_str("the pool's circuit breaker is open"),
            Self::Sharing(cause) => write!(f, "the pool cannot reach its budget: {cause}"),
            Self::TooManyWaiters => f.write_str("too many callers are waiting for the pool"),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Create(cause) => Some(&**cause),
            Self::Sharing(cause) => Some(cause),
            _ => None,
        }
    }
}
