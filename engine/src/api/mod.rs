//! The safe, typed API.

mod builder;
mod callbacks;
mod error;
mod future;
mod lease;
mod mode;
mod owned_lease;
mod pool;

pub use self::builder::Builder;
pub use self::callbacks::{BoxFuture, LeakReport};
pub use self::error::Error;
pub use self::lease::Lease;
pub use self::mode::{Async, Blocking, Pinned, Portable};
pub use self::owned_lease::OwnedLease;
pub use self::pool::Pool;
