//! A bounded, lock-free resource pool.
//!
//! ```
//! use lanepool::Pool;
//!
//! let pool = Pool::builder(|| Ok::<_, std::io::Error>(Vec::<u8>::new()))
//!     .max_size(8)
//!     .portable()?;
//!
//! let mut buffer = pool.acquire()?;
//! buffer.push(1);
//! drop(buffer);
//!
//! assert_eq!(*pool.acquire()?, [1]);
//! # Ok::<(), lanepool::BoxError>(())
//! ```
//!
//! [`Pool`] is the safe API. [`raw`] is the state machine beneath it, and [`driver`] runs that
//! with untyped callbacks: both are for bindings to other runtimes.

/// Has `cargo test` run the examples of `docs/rust.md`, through a link that a package can hold.
#[cfg(doctest)]
#[doc = include_str!("manual.md")]
struct Manual;

#[cfg(not(all(target_os = "linux", target_pointer_width = "64")))]
compile_error!("lanepool supports 64-bit Linux only");

mod builder;
mod clock;
mod config;
pub mod driver;
mod error;
#[cfg_attr(loom, allow(dead_code, reason = "models do not fork"))]
mod fork;
mod future;
mod histogram;
mod hooks;
mod lease;
mod maintenance;
mod moving;
pub mod observe;
mod pool;
pub mod raw;
mod recipe;
mod registry;
mod roster;
mod sharing;
mod stats;
mod strategy;
mod sys;

pub use builder::Builder;
pub use clock::ManualClock;
pub use config::{Config, ConfigError, MAX_SIZE, MAX_WAITERS};
pub use error::{BoxError, BuildError, Error};
pub use histogram::Histogram;
pub use lease::Lease;
pub use maintenance::shutdown;
pub use moving::{Facts, MAX_FACTS, Unmoved};
pub use pool::{Async, Blocking, Pinned, Pool, Portable};
pub use raw::HangUp;
pub use recipe::{BoxFuture, LeakReport};
pub use registry::close_all;
pub use sharing::{MAX_SHARED, Scope, SharingError};
pub use stats::{Evictions, Fallbacks, Stats};
pub use strategy::{BreakerState, Outcome, Strategy, StrategyKind, Threshold};
