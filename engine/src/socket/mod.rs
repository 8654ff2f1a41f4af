//! The connections of a pool's resources: hanging one up from another thread, and taking one from
//! under its resource so that it can move to another process.

mod guard;
mod lingering;
mod secret;
mod sockets;
mod transfer_state;
mod watchdog;

#[cfg(all(test, loom))]
pub(crate) use self::guard::SocketGuard;
pub(crate) use self::lingering::Lingering;
pub use self::secret::{MAX_SECRET_FACTS, SecretFacts};
pub(crate) use self::secret::{has_secrets, wipe, wipe_stack};
pub(crate) use self::sockets::Sockets;
pub(crate) use self::transfer_state::{CarriedFacts, DetachedSocket, History, SocketLocation};
