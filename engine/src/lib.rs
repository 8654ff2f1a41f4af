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

#[cfg(not(all(target_os = "linux", target_pointer_width = "64")))]
compile_error!("lanepool supports 64-bit Linux only");

mod builder;
mod config;
pub mod driver;
mod error;
mod lease;
mod maintenance;
mod pool;
pub mod raw;
mod registry;
mod stats;
mod sys;

pub use builder::Builder;
pub use config::{Config, ConfigError, MAX_SIZE, MAX_WAITERS};
pub use error::{BoxError, Error};
pub use lease::Lease;
pub use maintenance::shutdown;
pub use pool::{Pinned, Pool, Portable};
pub use stats::{Evictions, Stats};
