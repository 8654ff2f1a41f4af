//! Hand-overs without threads, through the engine's step form.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use lanepool::raw::{Core, FastRelease, Lease, Op, Reply, Step, ThreadHandle, Wait};
use lanepool::{Config, runtime};

/// One slot, and a queue of callers that each queue again after their turn.
#[derive(Debug)]
pub struct WaitingRing {
    core: Arc<Core>,
    lease: Lease,
    waiters: VecDeque<Op>,
}

impl WaitingRing {
    /// A warm ring of that many waiters.
    pub fn new(waiters: usize) -> Self {
        let mut config = Config::default();
        (config.max_size, config.patience, config.portable) = (1, Duration::ZERO, true);
        let core = runtime::new_pool(&config, None, 0).expect("a valid config");
        let mut op = Op::default();
        assert!(matches!(core.acquire(&mut op, Wait::No), Step::Create));
        // SAFETY: the operation was begun on this pool.
        let lease =
            leased(unsafe { core.resume(&mut op, Reply::Made(std::ptr::null_mut(), None)) });
        let mut ring = Self { core, lease, waiters: VecDeque::new() };
        (0..waiters).for_each(|_| ring.enqueue());
        (0..waiters).for_each(|_| ring.hand_over());
        ring
    }

    fn enqueue(&mut self) {
        self.waiters.push_back(Op::default());
        let op = self.waiters.back_mut().expect("just added");
        assert!(matches!(self.core.acquire(op, Wait::Forever), Step::Wait));
    }

    /// The holder releases and queues again, and the oldest waiter takes the slot.
    pub fn hand_over(&mut self) {
        // SAFETY: the lease is from this pool.
        unsafe {
            assert!(self.core.may_release_fast(self.lease));
            let released = self.core.release_fast(ThreadHandle::current(), self.lease);
            assert!(released == FastRelease::Done);
        }
        self.enqueue();
        let oldest = self.waiters.front_mut().expect("one was just added");
        // SAFETY: the operation was begun on this pool.
        self.lease = leased(unsafe { self.core.resume(oldest, Reply::Done) });
        self.waiters.pop_front();
    }
}

impl Drop for WaitingRing {
    fn drop(&mut self) {
        self.core.dispose();
        lanepool::driver::run_chores();
    }
}

fn leased(step: Step) -> Lease {
    match step {
        Step::Leased(lease) => lease,
        _ => panic!("expected a lease, and got {step:?}"),
    }
}
