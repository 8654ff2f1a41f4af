//! Work that one thread leaves for another: destroying marked slots, shedding for a waiter,
//! checking, refilling and reporting leaks.
//!
//! The asker sets a flag on the lane and raises the worker's signal. The worker lowers the signal
//! while it does a chore, so that a pool call from inside one does not start the next, and raises
//! it again at the end.

use super::lane::Lane;
use super::op::After;
use super::serve::RESERVED;
use super::signal::{DRIVEN_CHORES, MANUAL_CHORES};
use super::slot::{Held, NO_LANE, State};
use super::tally::Reason;
use super::{Core, Op, Step, Wait, worker};
use crate::sys::{Relaxed, SeqCst};

/// Some slots are doomed, or due for a health check.
pub(super) const SWEEP: u32 = 1;
/// Another worker may need the permit of one of this lane's idle slots.
pub(super) const SHED: u32 = 2;
/// The pool has been dismissed.
pub(super) const LEAVE: u32 = 4;
/// The pool is below its minimum.
pub(super) const REFILL: u32 = 8;
/// Some leases have been held too long.
pub(super) const LEAKS: u32 = 16;
/// As `SHED`, for another member of the pool's ledger.
pub(super) const GIVE_WAY: u32 = 32;

impl Core {
    /// The signal bit that stands for this pool's chores.
    pub(super) fn chore_bit(&self) -> u32 {
        if self.has_hooks() { DRIVEN_CHORES } else { MANUAL_CHORES }
    }

    pub(super) fn ask(&self, lane: &Lane, chore: u32) {
        let is_new = lane.asked.fetch_or(chore, SeqCst) & chore == 0;
        // Letting go of a lane needs no callback, so any call may do it.
        let bit = if chore == LEAVE { DRIVEN_CHORES } else { self.chore_bit() };
        lane.signal.raise(bit);
        // A future does not sleep on the signal, and may be waiting for this very chore.
        if is_new && !self.portable && self.has_hooks() && self.gate.read().waiters() > 0 {
            let tasks = self.queue.iter().filter(|(_, it)| it.polled && it.lane == lane.index);
            tasks.for_each(|(place, _)| self.queue.wake(place));
        }
    }

    /// Gives a chore on a slot of lane `owner` to a worker that can do it. `NO_LANE` is all.
    pub(super) fn assign(&self, owner: u32, chore: u32) {
        if self.portable && self.has_hooks() {
            return self.ask(self.lane(), chore);
        }
        if self.portable && !worker::is_maintenance() {
            self.lane();
        }
        let guard = worker::pin();
        if self.portable || owner == NO_LANE {
            self.lanes.iter(&guard).for_each(|lane| self.ask(lane, chore));
        } else if let Some(lane) = self.lanes.get(owner, &guard) {
            self.ask(lane, chore);
        }
    }

    /// Raises the worker's signal if its lane has chores left, and says so.
    pub(super) fn remind(&self, lane: &Lane) -> bool {
        let any = (lane.asked.load(SeqCst) | lane.pending.load(Relaxed)) & !LEAVE != 0;
        if any {
            lane.signal.raise(self.chore_bit());
        }
        any
    }

    /// Begins the caller's next chore in this pool, in `op`.
    pub fn next_chore(&self, op: &mut Op) -> Option<Step> {
        let lane = worker::lane_of(self)?;
        self.catch_up();
        op.begin(lane, Wait::No);
        op.is_chore = true;
        let mut pending = lane.pending.load(Relaxed);
        if lane.asked.load(SeqCst) != 0 {
            let asked = lane.asked.swap(0, SeqCst);
            if asked & SWEEP != 0 {
                lane.cursor.store(0, Relaxed);
            }
            pending |= asked;
        }
        let mut step = None;
        let chores: [(u32, Begin); 5] = [
            (SWEEP, Self::sweep),
            (SHED, Self::shed),
            (GIVE_WAY, Self::shed_for_rival),
            (LEAKS, Self::report_leak),
            (REFILL, Self::refill),
        ];
        for (chore, begin) in chores {
            if pending & chore != 0 && step.is_none() {
                step = begin(self, op, lane);
                if step.is_none() {
                    pending &= !chore;
                }
            }
        }
        lane.pending.store(pending, Relaxed);
        step
    }

    /// Whether `lane`'s worker may touch the resource of a slot in `state`.
    pub(super) fn may_handle(&self, lane: &Lane, state: State) -> bool {
        self.portable || state.lane() == lane.index
    }

    /// Gives an idle pinned slot to the oldest waiter, or to a try that was refused.
    fn shed(&self, op: &mut Op, lane: &Lane) -> Option<Step> {
        let take = || self.take_idle(lane, RESERVED);
        let held: Held = loop {
            match self.next_to_serve() {
                Some((place, waiter)) if self.can_hand_over(lane, waiter) => {
                    self.grant_or_put_back(lane, place, take()?);
                    self.queue_moved();
                }
                Some(_) => break take()?,
                None if self.wanted.load(SeqCst) => break take()?,
                None => return None,
            }
        };
        self.wanted.store(false, SeqCst);
        self.pause_shared_refill();
        Some(self.destroy(op, lane, held, Reason::Rebalance, After::Done))
    }
}

type Begin = fn(&Core, &mut Op, &Lane) -> Option<Step>;
