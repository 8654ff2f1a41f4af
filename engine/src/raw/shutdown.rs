//! The end of a pool: closing, draining and dismissing it, and whether it is still in use.

use std::time::Duration;

use super::chores::LEAVE;
use super::gate::CLOSED;
use super::op::count_down;
use super::signal::WOKEN;
use super::slot::{CHORE, Kind, Slot};
use super::{Core, worker};
use crate::sys::{self, SeqCst};

/// How [`Core::drain`] ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drained {
    /// No resource is left.
    Empty,
    /// Some are.
    Timeout,
    /// Do this worker's chores, and call it again.
    Chores,
}

impl Core {
    /// Fails the waiters and later acquires. Retires idle slots now, and leased ones on return.
    pub fn close(&self) {
        self.gate.set_for_good(CLOSED);
        self.wake_upkeep_task();
        self.queue.wake_all();
        self.empty();
        self.show_figure();
        self.queue_moved();
    }

    /// Whether [`close`](Self::close) has been called.
    pub fn is_closed(&self) -> bool {
        self.gate.read().has(CLOSED)
    }

    /// Blocks until a closed pool has no resource left, or the worker has chores, or `timeout`
    /// runs out. What remains of that is written back.
    pub fn drain(&self, timeout: &mut Duration) -> Drained {
        let lane = self.lane();
        let deadline = self.now().saturating_add(sys::nanos(*timeout));
        loop {
            lane.signal.lower(WOKEN);
            *timeout = Duration::from_nanos(deadline.saturating_sub(self.now()));
            if self.is_empty() {
                return Drained::Empty;
            } else if lane.chores() != 0 {
                return Drained::Chores;
            } else if timeout.is_zero() {
                return Drained::Timeout;
            }
            lane.signal.park(WOKEN | lane.heeds, self.real_time(deadline));
        }
    }

    /// Has every worker that is asleep in this pool look again.
    pub(crate) fn wake_workers(&self) {
        self.queue.wake_all();
        let guard = worker::pin();
        self.lanes.iter(&guard).for_each(|lane| lane.signal.raise(WOKEN));
    }

    /// Closes the pool for good: each worker lets go of it with its next chores.
    pub fn dismiss(&self) {
        self.close();
        self.dismissed.store(true, SeqCst);
        let guard = worker::pin();
        for lane in self.lanes.iter(&guard) {
            self.ask(lane, LEAVE);
        }
    }

    /// Whether a caller has a lease, a wait or a pending step. It outwaits a grant that is under
    /// way, perhaps on the maintenance thread, to a waiter that has gone.
    pub fn is_in_use(&self) -> bool {
        // Not by the gate's count, which a granter may lower after the waiter has come and gone.
        let has_waits = || self.queue.iter().next().is_some();
        let is_a_callers = |slot: &Slot| loop {
            let state = slot.state();
            match state.kind() {
                _ if state.has(CHORE) => return false,
                Kind::Vacant | Kind::Idle | Kind::Doomed | Kind::Revoked => return false,
                Kind::Promised | Kind::Reserved if !has_waits() => sys::yield_now(),
                _ => return true,
            }
        };
        // The queue first: a grant is on its slot before its waiter leaves the queue.
        has_waits()
            || self.slots.iter().any(is_a_callers)
            || self.paused.load(SeqCst) > 0
            || self.lanes.iter(&worker::pin()).any(|lane| lane.paused.load(SeqCst) > 0)
    }

    /// Runs `body`, during which the pool stays alive and [in use](Self::is_in_use).
    pub fn attend<R>(&self, body: impl FnOnce() -> R) -> R {
        let this = self.share();
        this.paused.fetch_add(1, SeqCst);
        let result = body();
        count_down(&this.paused);
        result
    }

    /// Whether another worker is in the middle of a chore.
    pub fn has_chore_elsewhere(&self) -> bool {
        let mine = worker::lane_of(self).map(|lane| lane.index);
        let mut states = self.slots.iter().map(Slot::state);
        states.any(|state| state.has(CHORE) && Some(state.lane()) != mine)
    }
}
