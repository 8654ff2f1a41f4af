//! Futures on a bare executor. It polls only what was woken, so a lost wake-up is a hang.

use std::future::poll_fn;
use std::panic::{self, AssertUnwindSafe};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::task::{Context, Poll, Wake};
use std::thread::{self, Thread};

use lanepool::Pool;

use crate::callers::{Mode, use_up};
use crate::witness::{Resource, dawdle, one_in};

struct Task {
    /// Release in `wake` and Acquire in `poll`: a poll sees what it was woken for.
    woken: AtomicBool,
    thread: Thread,
}

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        self.woken.store(true, Release);
        self.thread.unpark();
    }
}

impl Task {
    fn new() -> Arc<Self> {
        Arc::new(Self { woken: true.into(), thread: thread::current() })
    }

    fn poll<F: Future>(self: &Arc<Self>, future: Pin<&mut F>) -> Poll<F::Output> {
        match self.woken.swap(false, Acquire) {
            true => future.poll(&mut Context::from_waker(&self.clone().into())),
            false => Poll::Pending,
        }
    }
}

pub fn finish<F: Future>(future: F) -> F::Output {
    let (mut future, task) = (pin!(future), Task::new());
    loop {
        match task.poll(future.as_mut()) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}

/// Gives `value` after a few polls, at any of which it may be cancelled.
pub async fn slowly<T>(value: T) -> T {
    let mut polls = 0..fastrand::u8(..3);
    let pause = |context: &mut Context| match polls.next() {
        None => Poll::Ready(()),
        Some(_) => {
            context.waker().wake_by_ref();
            Poll::Pending
        }
    };
    poll_fn(pause).await;
    value
}

/// Runs several acquires on this thread, and cancels some, also after they have been served.
pub fn race<M: Mode>(pool: &Pool<Resource, M>) {
    let start = |_| (Task::new(), Box::pin(pool.acquire_async()));
    let mut tasks: Vec<_> = (0..fastrand::u8(1..5)).map(start).collect();
    while !tasks.is_empty() {
        tasks.retain_mut(|(task, future)| {
            task.poll(future.as_mut()).map(|acquired| use_up(pool, acquired, false)).is_pending()
        });
        dawdle();
        if !tasks.is_empty() && one_in(3) {
            // A factory's future may hold its resource, whose panic is then the canceller's.
            let task = tasks.swap_remove(fastrand::usize(..tasks.len()));
            let _ = panic::catch_unwind(AssertUnwindSafe(|| drop(task)));
        } else if !tasks.is_empty() && tasks.iter().all(|(task, _)| !task.woken.load(Acquire)) {
            thread::park();
        }
    }
}
