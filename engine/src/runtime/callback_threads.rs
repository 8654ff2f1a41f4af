//! The threads that run the callbacks which the maintenance thread finds due.
//!
//! One job covers one pool. Another thread starts only when jobs wait and none has been taken for a
//! while. So one thread serves a process whose callbacks are prompt, and a callback that hangs
//! holds up only its own pool's.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use crate::driver;
use crate::raw::worker::{self, Job};
use crate::sync::contain;
use crate::sync::thread::{self, Role};
use crate::sys::{self, NEVER, Nanos, Thread};
use crate::types::Shortage;

/// How long jobs wait behind busy threads before another thread is started.
const STALL: Nanos = 10_000_000;

#[derive(Default)]
struct State {
    jobs: VecDeque<Job>,
    idle_threads: usize,
    /// When a job was last taken, or a thread started.
    last_progress: Nanos,
    is_stopping: bool,
}

#[derive(Default)]
struct JobQueue {
    state: Mutex<State>,
    has_work: Condvar,
}

/// The maintenance thread owns this, so a fork child leaks it whole.
#[derive(Default)]
pub(super) struct CallbackThreads {
    queue: Arc<JobQueue>,
    threads: Vec<Thread>,
}

impl CallbackThreads {
    /// Queues the jobs that the calling thread has delegated. Gives the time to call this again.
    pub fn submit_jobs(&mut self) -> Nanos {
        let (mut state, now) = (self.queue.lock(), sys::now());
        state.jobs.extend(worker::take_jobs());
        if state.jobs.is_empty() {
            return NEVER;
        } else if state.idle_threads > 0 {
            self.queue.has_work.notify_one();
        } else if now >= state.last_progress + STALL {
            state.last_progress = now;
            let queue = self.queue.clone();
            drop(state);
            let thread = Thread::start(c"lanepool-calls", move || queue.serve());
            self.threads.extend(thread.inspect_err(|cause| Shortage::CallbackThread.warn(cause)));
        }
        now + STALL
    }

    /// Helps with the jobs that are left, and waits for the threads to end.
    pub fn stop(self) {
        let mut state = self.queue.lock();
        state.jobs.extend(worker::take_jobs());
        state.is_stopping = true;
        drop(state);
        self.queue.has_work.notify_all();
        self.queue.serve();
        self.threads.into_iter().for_each(Thread::join);
    }
}

impl JobQueue {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn serve(&self) {
        thread::set_role(Role::Callbacks);
        while let Some(job) = self.next_job() {
            run(job);
        }
    }

    fn next_job(&self) -> Option<Job> {
        let mut state = self.lock();
        state.idle_threads += 1;
        let wait = self.has_work.wait_while(state, |it| it.jobs.is_empty() && !it.is_stopping);
        let mut state = wait.unwrap_or_else(PoisonError::into_inner);
        state.idle_threads -= 1;
        state.last_progress = sys::now();
        state.jobs.pop_front()
    }
}

/// Between jobs a thread blocks every signal. It also gives up its lanes, or while it hung in one
/// pool's callback it would keep other pools from being freed. It keeps a lane in which a callback
/// has kept a pinned lease, since ending the lane would end that lease.
fn run(job: Job) {
    match job {
        Job::DropHooks(hooks, mask) => mask.apply_during(|| _ = contain(|| drop(hooks))),
        Job::LogLeaks(core, log) => _ = contain(|| core.log_leaks(&*log)),
        Job::Chores(core, mask) => mask.apply_during(|| {
            while core.take_over_delegated_chores() {
                // A factory's error is dropped in here, and its destructor may panic.
                while contain(driver::run_chores).is_err() {}
            }
            let _ = contain(|| driver::leave_each(|core| !core.has_pinned_lease_here()));
            let _ = contain(|| drop(core));
        }),
    }
}
