//! A typed pool's callbacks, and how the untyped driver reaches them.

use std::os::fd::{OwnedFd, RawFd};
use std::panic::Location;
use std::pin::Pin;
use std::sync::Weak;
use std::time::Duration;

use super::error::Error;
use crate::raw::Core;
use crate::types::{
    BoxError, BreakerState, Facts, Hooks, Leak, Outcome, Resource, Strategy, Test, Unmoved,
};

/// What an asynchronous test returns: `Box::pin(async move { ... })`.
pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// A lease that has been held longer than the leak threshold.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LeakReport {
    /// The acquire that took it.
    pub site: Option<&'static Location<'static>>,
    /// For how long it has been held.
    pub held: Duration,
}

pub(crate) enum Create<T> {
    Sync(Box<dyn Fn() -> Result<T, BoxError> + Send + Sync>),
    Async(Box<dyn Fn() -> BoxFuture<'static, Result<T, BoxError>> + Send + Sync>),
}

type AsyncCheck<T> = dyn for<'a> Fn(&'a mut T) -> BoxFuture<'a, bool> + Send + Sync;

pub(crate) enum Check<T> {
    Sync(Box<dyn Fn(&mut T) -> bool + Send + Sync>),
    Async(Box<AsyncCheck<T>>),
}

type Describe<T> = dyn Fn(&T) -> RawFd + Send + Sync;
type Pack<T> = dyn Fn(&mut T) -> Result<Facts, Unmoved> + Send + Sync;
type Adopt<T> = dyn Fn(OwnedFd, &[u8]) -> Result<T, Unmoved> + Send + Sync;

pub(crate) struct Callbacks<T> {
    pub create: Create<T>,
    /// Indexed by [`Test`].
    pub checks: [Option<Check<T>>; 3],
    pub descriptor: Option<Box<Describe<T>>>,
    pub pack: Option<Box<Pack<T>>>,
    pub adopt: Option<Box<Adopt<T>>>,
    pub on_leak: Option<Box<dyn Fn(LeakReport) + Send + Sync>>,
    pub strategy: Option<Box<dyn Strategy>>,
}

impl<T> Callbacks<T> {
    pub fn new(create: Create<T>) -> Self {
        Self {
            create,
            checks: Default::default(),
            descriptor: None,
            pack: None,
            adopt: None,
            on_leak: None,
            strategy: None,
        }
    }

    /// The callbacks of a typed pool, which are its core's user data.
    ///
    /// # Safety
    /// `core` must be that of a `Pool<T>`, which must outlive the result.
    #[inline(always)]
    pub unsafe fn of(core: &Core) -> &Self {
        // SAFETY: passed on from the caller.
        unsafe { &*std::ptr::with_exposed_provenance(core.user_data()) }
    }

    #[inline(always)]
    pub fn awaits(&self, test: Test) -> bool {
        matches!(self.checks[test as usize], Some(Check::Async(_)))
    }

    /// Runs a test that is set, and does not await.
    ///
    /// # Safety
    /// `resource` must be a `Box<T>` that nobody else uses meanwhile.
    #[inline(always)]
    pub unsafe fn test(&self, test: Test, resource: Resource) -> bool {
        match &self.checks[test as usize] {
            // SAFETY: passed on from the caller.
            Some(Check::Sync(check)) => check(unsafe { &mut *resource.cast() }),
            _ => unreachable!("the core asks only for tests that are set, and futures run theirs"),
        }
    }
}

pub(crate) fn boxed<T>(resource: T) -> Resource {
    Box::into_raw(Box::new(resource)).cast()
}

/// The hooks of a typed pool, each of whose resources is a `Box<T>`. The core may outlive its
/// `Pool`, and the callbacks should not, hence the weak reference.
pub(crate) struct Boxing<T>(pub Weak<Callbacks<T>>);

// SAFETY: the descriptors are those of `Builder::descriptor`, which requires the same.
unsafe impl<T> Hooks for Boxing<T> {
    fn create(&self) -> Result<Resource, BoxError> {
        match &self.0.upgrade().ok_or(Error::Closed)?.create {
            Create::Sync(create) => create().map(boxed),
            Create::Async(_) => unreachable!("only futures make an async pool's resources"),
        }
    }

    unsafe fn destroy(&self, resource: Resource) {
        // SAFETY: it came from `boxed`, and is the caller's alone. It is on its own thread unless
        // the pool is portable, which takes `T: Send`.
        drop(unsafe { Box::from_raw(resource.cast::<T>()) });
    }

    /// A leaked lease may have lent a `&'static T` to another thread.
    fn destroys_forgotten_leases(&self) -> bool {
        false
    }

    unsafe fn test(&self, test: Test, resource: Resource) -> bool {
        // SAFETY: as in `destroy`.
        self.0.upgrade().is_some_and(|callbacks| unsafe { callbacks.test(test, resource) })
    }

    unsafe fn descriptor(&self, resource: Resource) -> Option<RawFd> {
        // SAFETY: as in `destroy`.
        Some(self.0.upgrade()?.descriptor.as_ref()?(unsafe { &*resource.cast() }))
    }

    unsafe fn pack(&self, resource: Resource) -> Result<Facts, Unmoved> {
        let callbacks = self.0.upgrade().ok_or(Unmoved::Session)?;
        // SAFETY: as in `destroy`.
        callbacks.pack.as_ref().ok_or(Unmoved::Unsupported)?(unsafe { &mut *resource.cast() })
    }

    fn adopt(&self, socket: OwnedFd, facts: &Facts) -> Result<Resource, Unmoved> {
        let callbacks = self.0.upgrade().ok_or(Unmoved::Undelivered)?;
        callbacks.adopt.as_ref().ok_or(Unmoved::Unsupported)?(socket, facts).map(boxed)
    }

    fn leak(&self, leak: Leak) {
        // SAFETY: a typed pool's sites are static locations, or null.
        let site = unsafe { (leak.site.file as *const Location<'static>).as_ref() };
        if let Some(report) = self.0.upgrade().as_ref().and_then(|it| it.on_leak.as_ref()) {
            report(LeakReport { site, held: leak.held });
        }
    }

    fn report(&self, outcome: Outcome, state: BreakerState) -> BreakerState {
        let report = || Some(self.0.upgrade()?.strategy.as_ref()?.report(outcome, state));
        report().unwrap_or(state)
    }

    fn should_recover(&self) -> bool {
        self.0
            .upgrade()
            .is_some_and(|it| it.strategy.as_ref().is_some_and(|it| it.should_recover()))
    }
}
