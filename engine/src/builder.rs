//! Setting up a typed pool.

use std::fmt;
use std::sync::{Arc, Weak};
use std::time::Duration;

use crate::driver::Hooks;
use crate::raw::{Core, Resource};
use crate::{BoxError, Config, ConfigError, Error, Pinned, Pool, Portable};

type Create<T> = Box<dyn Fn() -> Result<T, BoxError> + Send + Sync>;

/// The user's callbacks.
pub(crate) struct Recipe<T> {
    create: Create<T>,
}

/// Boxes each `T` for the core. The core may outlive the [`Pool`], and the callbacks should not.
struct Boxing<T>(Weak<Recipe<T>>);

impl<T> Hooks for Boxing<T> {
    fn create(&self) -> Result<Resource, BoxError> {
        let recipe = self.0.upgrade().ok_or(Error::Closed)?;
        Ok(Box::into_raw(Box::new((recipe.create)()?)).cast())
    }

    unsafe fn destroy(&self, resource: Resource) {
        // SAFETY: it came from `create`, and is the caller's alone. It is on its own thread
        // unless the pool is portable, which takes `T: Send`.
        drop(unsafe { Box::from_raw(resource.cast::<T>()) });
    }

    /// A leaked lease may have lent a `&'static T` to another thread.
    fn destroys_forgotten_leases(&self) -> bool {
        false
    }
}

/// A pool's settings. It ends in [`portable`](Self::portable) or [`pinned`](Self::pinned).
#[must_use]
pub struct Builder<T> {
    config: Config,
    recipe: Recipe<T>,
}

impl<T: 'static> Builder<T> {
    pub(crate) fn new(create: Create<T>) -> Self {
        Self { config: Config::default(), recipe: Recipe { create } }
    }

    /// The budget: at most this many resources exist, counting those being made or dropped.
    /// Default 32.
    pub fn max_size(mut self, max_size: u32) -> Self {
        self.config.max_size = max_size;
        self
    }

    /// Retires a resource that has been idle this long. Default 300 s.
    pub fn idle_timeout(mut self, timeout: Option<Duration>) -> Self {
        self.config.idle_timeout = timeout;
        self
    }

    /// How long the oldest waiter may be overtaken by running callers. Zero is strict arrival
    /// order, which a pinned pool always keeps. Default 1 ms.
    pub fn patience(mut self, patience: Duration) -> Self {
        self.config.patience = patience;
        self
    }

    /// Makes a pool in which any thread may take any idle resource.
    ///
    /// ```compile_fail,E0277
    /// # use lanepool::Pool;
    /// let pool = Pool::builder(|| Ok::<_, std::io::Error>(std::rc::Rc::new(1))).portable();
    /// ```
    pub fn portable(self) -> Result<Pool<T, Portable>, ConfigError>
    where
        T: Send,
    {
        self.build(true)
    }

    /// Makes a pool in which a resource stays on the thread that made it.
    pub fn pinned(self) -> Result<Pool<T, Pinned>, ConfigError> {
        self.build(false)
    }

    fn build<M>(mut self, portable: bool) -> Result<Pool<T, M>, ConfigError> {
        self.config.portable = portable;
        let recipe = Arc::new(self.recipe);
        let hooks = Box::new(Boxing(Arc::downgrade(&recipe)));
        Ok(Pool::new(Core::new(&self.config, Some(hooks), 0)?, recipe))
    }
}

impl<T> fmt::Debug for Builder<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.config.fmt(f)
    }
}
