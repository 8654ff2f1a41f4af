//! Futures that queue for one slot, polled in turn with no runtime.

use std::collections::VecDeque;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use lanepool::{Error, Lease, Pool};

/// A lease, and the futures that wait behind it.
pub struct TaskRing<F> {
    acquire: Box<dyn Fn() -> F>,
    lease: Option<Lease<'static, u64>>,
    waiters: VecDeque<Pin<Box<F>>>,
}

type Acquired = Result<Lease<'static, u64>, Error>;

fn poll<F: Future>(future: &mut Pin<Box<F>>) -> Poll<F::Output> {
    future.as_mut().poll(&mut Context::from_waker(Waker::noop()))
}

/// A ring of that many waiters, on a pool of one slot that is never freed.
pub fn task_ring(pool: Pool<u64>, waiters: usize) -> TaskRing<impl Future<Output = Acquired>> {
    let pool = &*Box::leak(Box::new(pool));
    let lease = Some(pool.acquire().expect("open"));
    let mut waiters: VecDeque<_> = (0..waiters).map(|_| Box::pin(pool.acquire_async())).collect();
    assert!(waiters.iter_mut().all(|waiter| poll(waiter).is_pending()));
    TaskRing { acquire: Box::new(|| pool.acquire_async()), lease, waiters }
}

impl<F: Future<Output = Acquired>> TaskRing<F> {
    /// The holder releases, and the oldest waiter gets the slot. Another then queues in its place.
    /// The pool must have no patience.
    pub fn hand_over(&mut self) {
        self.lease = None;
        let mut oldest = self.waiters.pop_front().expect("a waiter");
        let Poll::Ready(Ok(lease)) = poll(&mut oldest) else { panic!("it has no grant") };
        self.lease = Some(lease);
        oldest.set((self.acquire)());
        assert!(poll(&mut oldest).is_pending());
        self.waiters.push_back(oldest);
    }

    /// The holder releases and acquires again ahead of the waiters, whose patience must allow that.
    pub fn barge(&mut self) {
        self.lease = None;
        let again = std::pin::pin!((self.acquire)());
        let Poll::Ready(Ok(lease)) = again.poll(&mut Context::from_waker(Waker::noop())) else {
            panic!("it has queued")
        };
        self.lease = Some(lease);
    }
}

impl<F> std::fmt::Debug for TaskRing<F> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("TaskRing").finish_non_exhaustive()
    }
}
