//! An operation in progress, and how it moves from step to step.

use std::time::Duration;

use super::lane::Lane;
use super::queue::Place;
use super::slot::{CHORE, Held, Kind, State, Tag};
use super::{Core, Resource};
use crate::sys::{self, NEVER, Nanos};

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
    /// Call [`Core::park`].
    Wait,
    /// Do this worker's chores, and resume.
    Chores,
}

/// How a step went.
#[derive(Clone, Copy, Debug)]
pub enum Reply {
    /// It succeeded.
    Done,
    /// It made this resource.
    Made(Resource),
    /// It failed.
    Failed,
}

/// The step that the caller is doing.
#[derive(Clone, Copy, Debug)]
pub(super) enum Stage {
    Ended,
    Chores,
    Waiting(Place),
    Creating(Held),
    Destroying(Held, After),
}

/// What follows a destruction.
#[derive(Clone, Copy, Debug)]
pub(super) enum After {
    Done,
    Fail(Refusal),
}

/// An operation in progress. It is plain data that the pool never points to, so it may live on a
/// fiber's stack. Every operation that gave a step must be run to its result, or aborted.
#[derive(Clone, Copy, Debug)]
pub struct Op {
    pub(super) stage: Stage,
    pub(super) is_chore: bool,
    pub(super) did_chores: bool,
    /// The lane that it began on.
    pub(super) lane: u32,
    /// How long it may wait: 0 for a try.
    pub(super) timeout: Nanos,
    /// When it queued.
    pub(super) since: Nanos,
}

impl Default for Op {
    #[inline]
    fn default() -> Self {
        Self {
            stage: Stage::Ended,
            is_chore: false,
            did_chores: false,
            lane: 0,
            timeout: 0,
            since: 0,
        }
    }
}

impl Op {
    pub(super) fn begin(&mut self, lane: &Lane, wait: Wait) {
        *self = Self {
            lane: lane.index,
            timeout: match wait {
                Wait::No => 0,
                Wait::For(limit) => sys::nanos(limit).max(1),
                Wait::Forever => NEVER,
            },
            ..Self::default()
        };
    }

    /// How a slot is marked while this operation holds it.
    pub(super) fn tag(&self, lane: &Lane, kind: Kind) -> Tag {
        lane.tag(kind).with(if self.is_chore { CHORE } else { 0 })
    }

    pub(super) fn deadline(&self) -> Nanos {
        self.since.saturating_add(self.timeout)
    }

    /// Whether it is a chore.
    pub fn is_chore(&self) -> bool {
        self.is_chore
    }

    /// Whether it has given a step and no result yet.
    pub fn is_pending(&self) -> bool {
        !matches!(self.stage, Stage::Ended)
    }
}

// SAFETY: an operation only names records, which are all atomics. A pinned one is refused on
// another worker.
unsafe impl Send for Op {}
// SAFETY: as for `Op`.
unsafe impl Send for Lease {}
// SAFETY: a shared lease can only be copied.
unsafe impl Sync for Lease {}

impl Core {
    /// Reports the last step as done, and gives the next.
    ///
    /// # Safety
    /// `op` must have been begun on this pool.
    pub unsafe fn resume(&self, op: &mut Op, reply: Reply) -> Step {
        self.advance(op, |op, lane, stage| match stage {
            Stage::Ended => Step::Failed(Refusal::Stale),
            Stage::Chores => self.seek(op, lane),
            Stage::Waiting(place) => self.review(op, lane, place),
            Stage::Creating(held) => self.commit(op, lane, held, reply),
            Stage::Destroying(held, after) => self.destroyed(lane, held, after),
        })
    }

    /// Ends an operation in place of its pending step, and passes on what it held. A pending
    /// destruction counts as done.
    ///
    /// # Safety
    /// `op` must have been begun on this pool.
    pub unsafe fn abort(&self, op: &mut Op) -> Step {
        self.advance(op, |op, lane, stage| {
            let was_current = match stage {
                Stage::Ended => false,
                Stage::Chores => true,
                Stage::Waiting(place) => self.give_up(lane, place, op.since),
                Stage::Creating(held) | Stage::Destroying(held, _) => self.refund(lane, held),
            };
            Step::Failed(if was_current { Refusal::Cancelled } else { Refusal::Stale })
        })
    }

    /// Runs `next` on the pending stage. The operation has ended unless that sets another.
    pub(super) fn advance(
        &self,
        op: &mut Op,
        next: impl FnOnce(&mut Op, &Lane, Stage) -> Step,
    ) -> Step {
        let lane = self.lane();
        if op.is_pending() && !self.portable && op.lane != lane.index {
            return Step::Failed(Refusal::WrongThread);
        }
        let stage = std::mem::replace(&mut op.stage, Stage::Ended);
        let step = next(op, lane, stage);
        if op.is_chore && !op.is_pending() {
            self.chore_ended(lane);
        }
        step
    }
}
