//! Random operations, on a real pool and on a simple sequential model: they must always agree.
//!
//! A failure names its seed. `LANEPOOL_SEED=n` runs that one alone, and prints its operations.

mod support;

use std::collections::BTreeSet;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake};
use std::time::Duration;

use lanepool::{Blocking, BreakerState, Builder, Error, Lease, ManualClock, Pool};
use support::*;

const LIFETIME: Duration = Duration::from_secs(100);
const MAX_WAITERS: usize = 12;

/// How an acquire stands.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Answer {
    Lease(u32),
    Pending,
    Failed(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Grant {
    Slot(u32),
    Permit,
}

#[derive(Debug, Default)]
struct Model {
    oldest_first: bool,
    limit: usize,
    idle: Vec<u32>,
    leased: Vec<u32>,
    /// In arrival order, each with its caller's number.
    waits: Vec<(u32, Option<Grant>)>,
    made: u32,
    acquired: u64,
    /// Resources up to this one are invalidated or too old.
    stale: u32,
    broken: BTreeSet<u32>,
    closed: bool,
    open: bool,
    down: bool,
}

impl Model {
    fn waiting(&self) -> usize {
        self.waits.iter().filter(|wait| wait.1.is_none()).count()
    }

    fn permits(&self) -> usize {
        self.idle.len() + self.leased.len() + self.waits.len() - self.waiting()
    }

    fn alive(&self) -> BTreeSet<u32> {
        let reserved = self.waits.iter().filter_map(|wait| match wait.1 {
            Some(Grant::Slot(id)) => Some(id),
            _ => None,
        });
        self.idle.iter().chain(&self.leased).copied().chain(reserved).collect()
    }

    fn refusal(&self) -> Option<Answer> {
        let cause = self.closed.then_some("closed").or(self.open.then_some("unavailable"));
        cause.map(Answer::Failed)
    }

    fn capacity(&mut self) -> Option<Grant> {
        match self.idle.len() {
            0 => (self.permits() < self.limit).then_some(Grant::Permit),
            _ if self.oldest_first => Some(Grant::Slot(self.idle.remove(0))),
            _ => self.idle.pop().map(Grant::Slot),
        }
    }

    fn serve(&mut self) {
        while let Some(next) = self.waits.iter().position(|wait| wait.1.is_none() && !self.closed)
            && let Some(grant) = self.capacity()
        {
            self.waits[next].1 = Some(grant);
        }
    }

    fn give_back(&mut self, id: u32) {
        if !self.closed && id > self.stale && self.permits() < self.limit {
            self.idle.push(id);
        }
    }

    /// `caller` is `None` for a try.
    fn acquire(&mut self, caller: Option<u32>) -> Answer {
        self.serve();
        if let Some(refusal) = self.refusal() {
            return refusal;
        }
        match ((self.waiting() == 0).then(|| self.capacity()).flatten(), caller) {
            (Some(grant), _) => self.take(grant, caller),
            (None, None) => Answer::Failed("saturated"),
            (None, Some(_)) if self.waiting() >= MAX_WAITERS => Answer::Failed("too many"),
            (None, Some(caller)) => (self.waits.push((caller, None)), Answer::Pending).1,
        }
    }

    fn take(&mut self, grant: Grant, caller: Option<u32>) -> Answer {
        let id = match grant {
            Grant::Slot(id) if id > self.stale && !self.broken.contains(&id) => id,
            Grant::Slot(_) => {
                let other = (!self.idle.is_empty()).then(|| self.capacity()).flatten();
                return self.take(other.unwrap_or(Grant::Permit), caller);
            }
            Grant::Permit if self.permits() >= self.limit => return self.acquire(caller),
            Grant::Permit if self.down => return Answer::Failed("create"),
            Grant::Permit => (self.made += 1, self.made).1,
        };
        self.leased.push(id);
        self.acquired += 1;
        Answer::Lease(id)
    }

    fn leave(&mut self, caller: u32) -> Option<Grant> {
        self.waits.remove(self.waits.iter().position(|wait| wait.0 == caller).unwrap()).1
    }

    fn cancel(&mut self, caller: u32) {
        if let Some(Grant::Slot(id)) = self.leave(caller) {
            self.give_back(id);
        }
    }

    fn poll(&mut self, caller: u32) -> Answer {
        if let Some(refusal) = self.refusal() {
            self.cancel(caller);
            refusal
        } else if self.waits.contains(&(caller, None)) {
            Answer::Pending
        } else {
            let grant = self.leave(caller).unwrap();
            self.take(grant, Some(caller))
        }
    }

    fn wear_out(&mut self) {
        self.stale = self.made;
        self.idle.clear();
    }
}

/// A resource that keeps the set of those alive.
struct Tracked(Conn, Arc<Mutex<BTreeSet<u32>>>);

impl Drop for Tracked {
    fn drop(&mut self) {
        self.1.lock().unwrap().remove(&self.0.id);
    }
}

/// Notes that a future was woken.
#[derive(Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, SeqCst);
    }
}

/// Polls with a new waker, as a future that moves between tasks is.
fn poll_anew<F: Future>(future: &mut Pin<Box<F>>) -> (Option<F::Output>, Arc<Woken>) {
    let woken = Arc::<Woken>::default();
    match future.as_mut().poll(&mut Context::from_waker(&woken.clone().into())) {
        Poll::Ready(output) => (Some(output), woken),
        Poll::Pending => (None, woken),
    }
}

fn answer<'a, M>(
    result: Option<Result<Lease<'a, Tracked, M>, Error>>,
    leases: &mut Vec<Lease<'a, Tracked, M>>,
) -> Answer {
    Answer::Failed(match result {
        None => return Answer::Pending,
        Some(Ok(lease)) => return (Answer::Lease(lease.0.id), leases.push(lease)).0,
        Some(Err(Error::Saturated)) => "saturated",
        Some(Err(Error::Closed)) => "closed",
        Some(Err(Error::Unavailable)) => "unavailable",
        Some(Err(Error::TooManyWaiters)) => "too many",
        Some(Err(Error::Create(_))) => "create",
        Some(Err(error)) => panic!("{error}"),
    })
}

fn run<M: Blocking>(
    seed: u64,
    oldest_first: bool,
    build: fn(Builder<Tracked>) -> Pool<Tracked, M>,
) {
    let mut random = fastrand::Rng::with_seed(seed);
    let (census, alive, clock) =
        (Arc::<Census>::default(), Arc::<Mutex<BTreeSet<_>>>::default(), ManualClock::default());
    let (counts, set) = (census.clone(), alive.clone());
    let mut builder = Pool::builder(move || {
        let conn = (!counts.down.load(SeqCst)).then(|| counts.make()).ok_or("down")?;
        set.lock().unwrap().insert(conn.id);
        Ok::<_, &str>(Tracked(conn, set.clone()))
    });
    // Half of the runs have no setting that keeps calls off the fast path.
    let watched = random.bool();
    if watched {
        builder = builder.max_lifetime(LIFETIME).validate(|it| !it.0.broken);
    }
    let mut model = Model { oldest_first, limit: random.usize(1..20), ..Model::default() };
    let builder =
        builder.max_size(model.limit as u32).max_waiters(MAX_WAITERS as u32).clock(&clock);
    let pool = build(builder.patience(Duration::ZERO).idle_timeout(None));
    let (mut leases, mut futures) = (Vec::new(), Vec::new());

    for step in 0..400 {
        // The load swings, so that both the queue and the lane grow deep.
        let action = random.u32(..100) + if step / 50 % 2 == 0 { 0 } else { 20 };
        let context = format!("seed {seed}, step {step}, action {action}, from {model:?}");
        if std::env::var_os("LANEPOOL_SEED").is_some() {
            println!("{context}");
        }
        match action {
            0..15 => {
                let real = answer(Some(pool.try_acquire()), &mut leases);
                assert_eq!(real, model.acquire(None), "{context}");
            }
            15..45 => {
                let mut future = Box::pin(pool.acquire_async());
                let (result, woken) = poll_anew(&mut future);
                let real = answer(result, &mut leases);
                assert_eq!(real, model.acquire(Some(step)), "{context}");
                futures.extend((real == Answer::Pending).then_some((step, future, woken)));
            }
            45..68 if !futures.is_empty() => {
                let (caller, mut future, _) = futures.remove(random.usize(..futures.len().min(4)));
                if action < 50 {
                    model.cancel(caller);
                } else {
                    let (result, woken) = poll_anew(&mut future);
                    let real = answer(result, &mut leases);
                    assert_eq!(real, model.poll(caller), "{context}");
                    futures.extend((real == Answer::Pending).then_some((caller, future, woken)));
                }
            }
            68 => (_, _) = (pool.evict(), model.idle.clear()),
            69 => (_, _) = (pool.invalidate(), model.wear_out()),
            70 if watched => (_, _) = (clock.advance(LIFETIME), model.wear_out()),
            71..74 => {
                model.limit = random.usize(1..20);
                pool.resize(model.limit as u32).unwrap();
                // Which idle resources go is the pool's choice.
                let kept =
                    model.idle.len().saturating_sub(model.permits().saturating_sub(model.limit));
                model.idle.retain(|id| alive.lock().unwrap().contains(id));
                assert_eq!(model.idle.len(), kept, "{context}");
            }
            74..78 => {
                (model.open, model.down) = (random.u32(..8) == 0, random.u32(..8) == 0);
                census.down.store(model.down, SeqCst);
                pool.set_breaker(if model.open {
                    BreakerState::Inactive
                } else {
                    BreakerState::Active
                });
            }
            78 if step > 350 => (_, model.closed, _) = (pool.close(), true, model.idle.clear()),
            79.. if !leases.is_empty() => {
                let at = random.usize(..leases.len());
                let (mut lease, id) = (leases.remove(at), model.leased.remove(at));
                if action < 82 {
                    Lease::discard(lease);
                } else {
                    lease.0.broken = watched && action < 86;
                    model.broken.extend(lease.0.broken.then_some(id));
                    drop(lease);
                    model.give_back(id);
                }
            }
            _ => {}
        }
        model.serve();
        for (caller, _, woken) in &futures {
            let is_over = model.closed || !model.waits.contains(&(*caller, None));
            assert!(!is_over || woken.0.load(SeqCst), "{caller} was not woken: {context}");
        }
        let (stats, expected) = (pool.stats(), model.alive());
        assert_eq!(*alive.lock().unwrap(), expected, "{context}");
        assert_eq!(
            (stats.in_use as usize, stats.idle as usize, stats.waiting as usize, stats.acquired),
            (leases.len(), expected.len() - leases.len(), model.waiting(), model.acquired),
            "{context}"
        );
        assert_eq!(stats.created, expected.len() as u64 + stats.evicted.total(), "{context}");
    }
}

fn seeds() -> std::ops::Range<u64> {
    let one =
        std::env::var("LANEPOOL_SEED").map(|seed| seed.parse().expect("LANEPOOL_SEED is a number"));
    one.map_or(0..400, |seed| seed..seed + 1)
}

#[test]
fn a_portable_pool_follows_the_model() {
    seeds().for_each(|seed| run(seed, false, |builder| builder.portable().unwrap()));
}

#[test]
fn a_pinned_pool_follows_the_model() {
    seeds().for_each(|seed| run(seed, false, |builder| builder.pinned().unwrap()));
}

#[test]
fn an_oldest_first_pool_follows_the_model() {
    seeds().for_each(|seed| run(seed, true, |builder| builder.oldest_first().pinned().unwrap()));
}
