//! An operation in progress, and how it moves from step to step.

use super::lane::Lane;
use super::packing::Packing;
use super::queue::Place;
use super::release::Ending;
use super::slot::{CHORE, Held, Kind, Tag};
use super::tally::Reason;
use super::{Core, Refusal, Reply, Step, Test, Wait, worker};
use crate::Outcome;
use crate::sys::{self, AtomicU32, NEVER, Nanos, SeqCst};

/// The step that the caller is doing.
#[derive(Clone, Copy, Debug)]
pub(super) enum Stage {
    Ended,
    Chores,
    AskingRecover,
    Waiting(Place),
    Creating(Held),
    Adopting(Held),
    Testing(Held, Test),
    Packing(Held, Packing),
    /// Of somebody's lease, as a chore.
    ReportingLeak,
    /// Of the lease that is ending.
    ReportingOwnLeak(Held, Ending),
    Reporting(Held, Outcome),
    Destroying(Held, After),
}

impl Stage {
    fn held(self) -> Option<Held> {
        match self {
            Self::Creating(held)
            | Self::Adopting(held)
            | Self::Packing(held, _)
            | Self::Testing(held, _)
            | Self::ReportingOwnLeak(held, _)
            | Self::Reporting(held, _)
            | Self::Destroying(held, _) => Some(held),
            _ => None,
        }
    }
}

/// What follows a destruction.
#[derive(Clone, Copy, Debug)]
pub(super) enum After {
    Done,
    Fail(Refusal),
    /// The acquire goes on, and keeps the permit so as not to queue again.
    Retry,
}

/// An operation in progress. It is plain data that the pool never points to, so it may live on a
/// fiber's stack. Every operation that gave a step must be run to its result, or aborted.
#[derive(Clone, Copy, Debug)]
pub struct Op {
    pub(super) stage: Stage,
    pub(super) is_chore: bool,
    pub(super) did_chores: bool,
    pub(super) asked_siblings: bool,
    pub(super) swept: bool,
    /// The lane that it began on.
    pub(super) lane: u32,
    /// How long it may wait: 0 for a try.
    pub(super) timeout: Nanos,
    /// When it last queued, or began to make a resource.
    pub(super) since: Nanos,
    /// Set when it first queues.
    pub(super) deadline: Nanos,
    pub(super) polled: bool,
    /// Set once the breaker has let it through: the round that it is a probe of, or 0.
    pub(super) pass: Option<u32>,
}

impl Default for Op {
    #[inline]
    fn default() -> Self {
        Self {
            stage: Stage::Ended,
            is_chore: false,
            did_chores: false,
            asked_siblings: false,
            swept: false,
            lane: 0,
            timeout: 0,
            since: 0,
            deadline: 0,
            polled: false,
            pass: None,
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

    pub(super) fn has_queued(&self) -> bool {
        self.deadline != 0
    }

    /// How a slot is marked while this operation holds it.
    pub(super) fn tag(&self, lane: &Lane, kind: Kind) -> Tag {
        lane.tag(kind).with(if self.is_chore { CHORE } else { 0 })
    }

    /// Holds a slot at `stage`, while the caller does `step` to it.
    pub(super) fn hold(
        &mut self,
        lane: &Lane,
        held: Held,
        next: impl FnOnce(Held) -> (Stage, Step),
    ) -> Step {
        let Some(held) = held.shift(self.tag(lane, Kind::Checking)) else {
            return Step::Failed(Refusal::Stale);
        };
        let step;
        (self.stage, step) = next(held);
        step
    }

    pub(super) fn test(&mut self, lane: &Lane, held: Held, test: Test) -> Step {
        self.hold(lane, held, |held| {
            (Stage::Testing(held, test), Step::Test(test, held.slot().resource()))
        })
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

impl Core {
    /// Reports the last step as done, and gives the next.
    ///
    /// # Safety
    /// `op` must have been begun on this pool.
    pub unsafe fn resume(&self, op: &mut Op, reply: Reply) -> Step {
        let ok = !matches!(reply, Reply::Failed | Reply::Declined(_));
        self.catch_up();
        self.advance(op, |op, lane, stage| match stage {
            _ if stage.held().is_some_and(|held| !held.is_current()) => {
                Step::Failed(Refusal::Stale)
            }
            Stage::Ended => Step::Failed(Refusal::Stale),
            Stage::Chores => self.seek(op, lane),
            Stage::AskingRecover => self.try_to_recover(op, lane, ok),
            Stage::Waiting(place) => self.review(op, lane, place),
            Stage::Creating(held) => self.commit(op, lane, held, reply),
            Stage::Adopting(held) => self.adopted(op, lane, held, reply),
            Stage::Packing(held, packing) => self.packed(op, lane, held, packing, reply),
            Stage::Testing(held, Test::Validate) => self.validated(op, lane, held, ok),
            Stage::Testing(held, Test::Health) => self.checked(op, lane, held, ok),
            Stage::Testing(held, Test::Reset) => {
                self.judge(op, lane, held, if ok { Outcome::Success } else { Outcome::Rejected })
            }
            Stage::ReportingLeak => Step::Done,
            Stage::ReportingOwnLeak(held, ending) => self.take_back(op, lane, held, ending),
            Stage::Reporting(held, outcome) => self.follow(op, lane, held, outcome),
            Stage::Destroying(held, after) => self.destroyed(op, lane, held, after),
        })
    }

    /// Ends an operation in place of its pending step, and passes on what it held. A pending
    /// destruction counts as done. A resource in an unknown state is given to be destroyed.
    ///
    /// # Safety
    /// `op` must have been begun on this pool.
    pub unsafe fn abort(&self, op: &mut Op) -> Step {
        self.advance(op, |op, lane, stage| {
            let was_current = match stage {
                Stage::Ended => false,
                Stage::Chores | Stage::AskingRecover | Stage::ReportingLeak => true,
                Stage::Waiting(place) => self.give_up(lane, place, op.since),
                Stage::Creating(held)
                | Stage::Adopting(held)
                | Stage::Reporting(held, Outcome::CreateFailed)
                | Stage::Destroying(held, _) => self.refund(held),
                Stage::Testing(held, _)
                | Stage::Packing(held, _)
                | Stage::ReportingOwnLeak(held, _)
                | Stage::Reporting(held, _) => {
                    return self.destroy(
                        op,
                        lane,
                        held,
                        Reason::Discard,
                        After::Fail(Refusal::Cancelled),
                    );
                }
            };
            Step::Failed(if was_current { Refusal::Cancelled } else { Refusal::Stale })
        })
    }

    /// Where an operation at `stage` is counted, if nothing else shows it. A driver with hooks
    /// keeps the pool alive through a chore by itself.
    fn pause_count<'a>(&'a self, lane: &'a Lane, stage: Stage) -> Option<&'a AtomicU32> {
        let counted = match stage {
            Stage::Chores | Stage::AskingRecover => true,
            Stage::ReportingLeak => !self.has_hooks(),
            _ => false,
        };
        counted.then_some(if self.portable { &self.paused } else { &lane.paused })
    }

    /// Sets a stage that holds no slot and no seat.
    pub(super) fn pause(&self, op: &mut Op, lane: &Lane, stage: Stage) {
        self.pause_count(lane, stage).map(|count| count.fetch_add(1, SeqCst));
        op.stage = stage;
    }

    /// Runs `next` on the pending stage. The operation has ended unless that sets another.
    #[inline]
    pub(super) fn advance(
        &self,
        op: &mut Op,
        next: impl FnOnce(&mut Op, &Lane, Stage) -> Step,
    ) -> Step {
        let lane = self.lane();
        if op.lane != lane.index && op.is_pending() && !self.portable {
            return Step::Failed(self.refuse_stranger(op.stage));
        }
        let (began_on, stage) = (op.lane, std::mem::replace(&mut op.stage, Stage::Ended));
        let step = next(op, lane, stage);
        self.pause_count(lane, stage).map(count_down);
        if op.is_chore && !op.is_pending() {
            // The worker that began it lowered its signal for the chore's length.
            if let Some(first) = self.lanes.get(began_on, &worker::pin()) {
                first.signal.raise(self.chore_bit());
            }
        }
        step
    }

    #[cold]
    fn refuse_stranger(&self, stage: Stage) -> Refusal {
        let is_current = match stage {
            Stage::Waiting(place) => self.queue.standing(place).is_some(),
            _ => stage.held().is_none_or(Held::is_current),
        };
        if is_current { Refusal::WrongThread } else { Refusal::Stale }
    }
}

/// Stops at zero, since a copy of an operation, or one from before a fork, counts down too.
pub(super) fn count_down(count: &AtomicU32) {
    let _ = count.fetch_update(SeqCst, SeqCst, |count| count.checked_sub(1));
}
