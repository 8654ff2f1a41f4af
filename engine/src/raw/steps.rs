//! What the core and its drivers say to each other.

use std::time::Duration;

#[cfg(doc)]
use super::Core;
use super::slot::{Held, State};
use super::{Connection, Leak, Resource};
use crate::{Outcome, Unmoved};

/// A slot that is checked out. It may be copied, and the first copy to be returned ends it.
#[derive(Clone, Copy, Debug)]
pub struct Lease(pub(super) Held);

impl Lease {
    /// The leased resource.
    ///
    /// # Safety
    /// The lease's pool must be alive.
    #[inline]
    pub unsafe fn resource(self) -> Resource {
        self.0.slot().resource()
    }

    /// The lease as plain numbers, for a foreign struct.
    #[inline]
    pub fn to_words(self) -> [u64; 2] {
        [self.0.slot.as_ptr() as u64, self.0.state.0]
    }

    /// The inverse of [`to_words`](Self::to_words). Using the result is what is unsafe.
    #[inline]
    pub fn from_words([slot, state]: [u64; 2]) -> Option<Self> {
        let slot = std::ptr::NonNull::new(slot as *mut _)?;
        let state = State(state);
        Some(Self(Held { slot, state }))
    }
}

/// How long an acquire may wait. It does not bound the making of a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// Not at all.
    No,
    /// This long, from when it first queues.
    For(Duration),
    /// Without limit.
    Forever,
}

/// Why an operation failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// There was no capacity, and the acquire may not wait.
    Saturated,
    /// The wait ran out.
    Timeout,
    /// The pool is closed.
    Closed,
    /// The caller could not make the resource.
    CreateFailed,
    /// The wait has no limit, and this worker holds every pinned slot.
    Deadlock,
    /// The queue is full.
    TooManyWaiters,
    /// The circuit breaker is open.
    Unavailable,
    /// A named pool cannot reach its budget. [`Core::sharing_error`] says why.
    Unshared,
    /// The caller aborted.
    Cancelled,
    /// The lease or operation had already ended. Nothing changed.
    Stale,
    /// The lease or operation is pinned to another worker. Nothing changed.
    WrongThread,
}

/// An operation's result, or what its caller must do next.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub enum Step {
    /// Result: the acquire succeeded.
    Leased(Lease),
    /// Result: the release or chore is complete.
    Done,
    /// Result: the operation failed.
    Failed(Refusal),
    /// Make a resource, and resume with [`Reply::Made`] or [`Reply::Failed`].
    Create,
    /// Destroy this resource, and resume.
    Destroy(Resource),
    /// Call [`Core::park`] or [`Core::poll`].
    Wait,
    /// Do this worker's chores, and resume.
    Chores,
    /// Test this resource, and resume with [`Reply::Failed`] to have it destroyed.
    Test(Test, Resource),
    /// Tell the caller's own strategy, and resume.
    Report(Outcome),
    /// Resume with [`Reply::Done`] if the caller's own strategy would try again now.
    AskRecover,
    /// Report a lease that is held too long, and resume.
    Leak(Leak),
    /// This resource is about to go idle. Call [`Core::pack`] if its connection may move to another
    /// member, or resume with [`Reply::Declined`].
    Pack(Resource),
    /// A connection has [arrived](Core::arrival). Resume with [`Reply::Made`] and a descriptor of
    /// the resource's own, where the pool then puts the socket, or with [`Reply::Declined`].
    Adopt,
}

/// When a resource is tested.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    /// Before it is lent again.
    Validate,
    /// As it returns.
    Reset,
    /// Now and then, while it is idle.
    Health,
}

/// How a step went.
#[derive(Clone, Copy, Debug)]
pub enum Reply {
    /// It succeeded.
    Done,
    /// It made this resource.
    Made(Resource, Option<Connection>),
    /// It failed.
    Failed,
    /// The connection must not move, or not to here. At other steps this is `Failed`.
    Declined(Unmoved),
}

impl From<bool> for Reply {
    fn from(ok: bool) -> Self {
        if ok { Self::Done } else { Self::Failed }
    }
}

// SAFETY: a lease only names a record, which is all atomics. A pinned one is refused elsewhere.
unsafe impl Send for Lease {}
// SAFETY: a step only names a resource. Using that is what is unsafe.
unsafe impl Send for Step {}
// SAFETY: a shared lease can only be copied.
unsafe impl Sync for Lease {}
