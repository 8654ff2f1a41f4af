//! The baseline: the pool that a careful programmer writes with the standard library alone.

use std::ops::{Deref, DerefMut};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// A bounded `Mutex<Vec>` pool that signals only when somebody waits.
///
/// A hit is two uncontended lock and unlock pairs, with no allocation, clock or system call. It
/// keeps no statistics and has no idle timeout, so a comparison with Lanepool favours it.
pub struct MutexPool<T> {
    state: Mutex<State<T>>,
    available: Condvar,
    create: Box<dyn Fn() -> T + Send + Sync>,
}

/// At rest, `idle.len() + leased + unused == max_size`.
struct State<T> {
    idle: Vec<T>,
    unused: usize,
    waiters: usize,
}

impl<T> MutexPool<T> {
    /// Makes an empty pool, which calls `create` on demand and outside its lock.
    ///
    /// # Panics
    ///
    /// If `max_size` is 0.
    pub fn new(max_size: usize, create: impl Fn() -> T + Send + Sync + 'static) -> Self {
        assert!(max_size > 0, "max_size must be at least 1");
        Self {
            state: Mutex::new(State {
                idle: Vec::with_capacity(max_size),
                unused: max_size,
                waiters: 0,
            }),
            available: Condvar::new(),
            create: Box::new(create),
        }
    }

    /// Leases a resource, and waits while all are leased.
    #[inline]
    pub fn acquire(&self) -> MutexLease<'_, T> {
        let mut state = self.lock();
        let resource = match state.idle.pop() {
            Some(resource) => resource,
            None => self.acquire_slow(state),
        };
        MutexLease { pool: self, resource: Some(resource) }
    }

    #[cold]
    fn acquire_slow(&self, mut state: MutexGuard<'_, State<T>>) -> T {
        state.waiters += 1;
        state = self
            .available
            .wait_while(state, |state| state.idle.is_empty() && state.unused == 0)
            .unwrap_or_else(PoisonError::into_inner);
        state.waiters -= 1;
        if let Some(resource) = state.idle.pop() {
            return resource;
        }
        state.unused -= 1;
        drop(state);

        let refund = Refund(self);
        let resource = (self.create)();
        std::mem::forget(refund);
        resource
    }

    /// Adds capacity, and signals after unlocking so that the waiter does not block again.
    #[inline]
    fn give_back(&self, add: impl FnOnce(&mut State<T>)) {
        let mut state = self.lock();
        add(&mut state);
        let somebody_waits = state.waiters > 0;
        drop(state);
        if somebody_waits {
            self.available.notify_one();
        }
    }

    #[inline]
    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> std::fmt::Debug for MutexPool<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("MutexPool").finish_non_exhaustive()
    }
}

/// Returns a permit if `create` panics.
struct Refund<'a, T>(&'a MutexPool<T>);

impl<T> Drop for Refund<'_, T> {
    fn drop(&mut self) {
        self.0.give_back(|state| state.unused += 1);
    }
}

/// A resource leased from a [`MutexPool`], to which it returns on drop.
#[derive(Debug)]
pub struct MutexLease<'a, T> {
    pool: &'a MutexPool<T>,
    resource: Option<T>,
}

impl<T> Deref for MutexLease<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.resource.as_ref().expect("held until drop")
    }
}

impl<T> DerefMut for MutexLease<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.resource.as_mut().expect("held until drop")
    }
}

impl<T> Drop for MutexLease<'_, T> {
    #[inline]
    fn drop(&mut self) {
        if let Some(resource) = self.resource.take() {
            self.pool.give_back(|state| state.idle.push(resource));
        }
    }
}
