//! What the core and its drivers say to each other.

use std::os::fd::RawFd;
use std::time::Duration;

use super::hang_up::HangUp;
use super::moving::Unmoved;
use crate::sync::Events;

/// A pooled resource, as the core sees it. The core never looks behind the pointer.
pub type Resource = *mut ();

/// Who does a pool's steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// The engine's driver, through the pool's hooks. Any call into any pool can do its chores.
    Callbacks,
    /// The pool's user, who also fetches its chores.
    Steps,
}

impl Form {
    /// The events that stand for chores which a call on a pool of this form should do.
    #[inline(always)]
    pub(crate) fn chore_events(self) -> Events {
        Events::CALLBACK_CHORES | self.event()
    }

    #[inline]
    pub(crate) fn of(has_hooks: bool) -> Self {
        if has_hooks { Self::Callbacks } else { Self::Steps }
    }

    /// The event that tells a thread of chores in a pool of this form.
    pub(crate) fn event(self) -> Events {
        if self == Self::Callbacks { Events::CALLBACK_CHORES } else { Events::STEP_CHORES }
    }
}

/// How long an acquire may wait. It does not bound the making of a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// Not at all. Such an acquire is called a *try*.
    No,
    /// This long, from when it first queues.
    For(Duration),
    /// Without limit.
    Forever,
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
    /// The step succeeded.
    Done,
    /// The step made this resource.
    Made(Resource, Option<Connection>),
    /// The step failed.
    Failed,
    /// No resource was made, because its server has too many connections. At other steps this means
    /// `Failed`.
    ServerFull,
    /// The connection must not move, or not to this pool. At other steps this means `Failed`.
    Declined(Unmoved),
}

impl From<bool> for Reply {
    fn from(ok: bool) -> Self {
        if ok { Self::Done } else { Self::Failed }
    }
}

/// A new resource's descriptor, which stays the resource's.
#[derive(Clone, Copy, Debug)]
pub struct Connection {
    /// A fork child finds a dead socket in its place. A stream socket makes the slot revocable, and
    /// is set to close on `exec`.
    pub descriptor: RawFd,
    /// How to end the connection.
    pub hang_up: HangUp,
}

/// Where a lease was taken, in its driver's own terms. All zeros means "not known".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Site {
    /// Usually the address of something static.
    pub file: usize,
    /// A line in that file.
    pub line: u32,
}

/// A lease that has been held longer than the threshold.
#[derive(Clone, Copy, Debug)]
pub struct Leak {
    /// Where it was taken.
    pub site: Site,
    /// For how long it has been held.
    pub held: Duration,
    /// Its resource, which the holder may be using.
    pub resource: Resource,
}
