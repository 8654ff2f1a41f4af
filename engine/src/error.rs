//! Why an acquire failed, or the making of a pool.

use std::fmt;

use crate::driver::Failure;
use crate::raw::{Core, Refusal};
use crate::{ConfigError, SharingError};

/// A factory's error, of any type.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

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
    },
    /// The pool is closed.
    Closed,
    /// The factory failed, or panicked.
    Create(BoxError),
    /// The wait has no limit, and this thread holds every slot of a pinned pool.
    Deadlock,
    /// The queue is full.
    TooManyWaiters,
    /// The circuit breaker is open.
    Unavailable,
    /// A named pool cannot reach its budget: another file has replaced its own, or a fork child
    /// cannot join anew.
    Sharing(SharingError),
}

impl Error {
    pub(crate) fn new(core: &Core, Failure(refusal, cause): Failure) -> Self {
        match (refusal, cause) {
            (_, Some(cause)) => Self::Create(cause),
            (Refusal::Saturated, _) => Self::Saturated,
            (Refusal::Unavailable, _) => Self::Unavailable,
            (Refusal::Unshared, _) => Self::Sharing(core.sharing_error()),
            (Refusal::Deadlock, _) => Self::Deadlock,
            (Refusal::TooManyWaiters, _) => Self::TooManyWaiters,
            (Refusal::Timeout, _) => {
                let stats = core.stats();
                Self::Timeout {
                    in_use: stats.in_use,
                    waiting: stats.waiting,
                    idle_elsewhere: stats.idle_elsewhere,
                }
            }
            // The others come only when the caller's lane ended under the operation.
            _ => Self::Closed,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Saturated => f.write_str("the pool has no free capacity"),
            Self::Timeout { in_use, waiting, idle_elsewhere } => write!(
                f,
                "timed out waiting for the pool: {in_use} in use, {waiting} waiting, \
                 {idle_elsewhere} idle in other workers"
            ),
            Self::Closed => f.write_str("the pool is closed"),
            Self::Create(cause) => write!(f, "the pool could not make a resource: {cause}"),
            Self::Deadlock => {
                f.write_str("this thread holds every slot, so it would wait for ever")
            }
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

/// Why a pool could not be made.
#[derive(Debug)]
#[non_exhaustive]
pub enum BuildError {
    /// A setting is out of range.
    Config(ConfigError),
    /// The factory failed while the minimum was being made.
    Create(BoxError),
    /// A named pool could not join its budget.
    Sharing(SharingError),
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Config(cause) => cause.fmt(f),
            Self::Create(cause) => write!(f, "the pool could not make its minimum: {cause}"),
            Self::Sharing(cause) => write!(f, "the pool cannot reach its budget: {cause}"),
        }
    }
}

impl std::error::Error for BuildError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Config(_) => None,
            Self::Create(cause) => Some(&**cause),
            Self::Sharing(cause) => Some(cause),
        }
    }
}
