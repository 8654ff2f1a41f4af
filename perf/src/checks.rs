//! A lifetime, a validate and a reset, and the mutex pool with those three added.

use std::hint::black_box;
use std::time::{Duration, Instant};

use lanepool_benches::{MutexLease, MutexPool};

use crate::peers::Subject;

pub const LIFETIME: Duration = Duration::from_secs(30 * 60);

/// The body of every validate and reset.
pub fn is_sound(resource: &mut u64) -> bool {
    *resource == 0
}

type Check = Box<dyn Fn(&mut u64) -> bool + Send + Sync>;

/// The peers' callbacks, boxed as Lanepool boxes its own.
pub struct Checks {
    pub validate: Check,
    pub reset: Check,
}

impl Checks {
    pub fn new() -> Self {
        black_box(Self { validate: Box::new(is_sound), reset: Box::new(is_sound) })
    }
}

/// A resource, and when it expires.
type Dated = (u64, Instant);

fn create() -> Dated {
    (0, Instant::now() + LIFETIME)
}

/// Looks at the clock once a lease, and replaces a resource that fails a check.
pub struct CheckedMutexPool(MutexPool<Dated>, Checks);

impl CheckedMutexPool {
    pub fn new(slots: u32) -> Self {
        Self(MutexPool::new(slots as usize, create), Checks::new())
    }
}

pub struct Lease<'a>(MutexLease<'a, Dated>, &'a Checks);

impl Drop for Lease<'_> {
    #[inline]
    fn drop(&mut self) {
        if !(self.1.reset)(&mut self.0.0) {
            *self.0 = create();
        }
    }
}

impl Subject for CheckedMutexPool {
    type Lease<'a> = Lease<'a>;

    #[inline(always)]
    fn acquire(&self) -> Lease<'_> {
        let mut lease = self.0.acquire();
        if Instant::now() >= lease.1 || !(self.1.validate)(&mut lease.0) {
            *lease = create();
        }
        Lease(lease, &self.1)
    }

    #[inline(always)]
    fn read(lease: &Lease<'_>) -> u64 {
        lease.0.0
    }
}
