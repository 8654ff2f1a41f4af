//! The wait queue: a node for each waiter, and a tree that finds the oldest.

mod ticket;
mod tree;
mod wait_queue;

pub(crate) use self::ticket::Ticket;
pub(crate) use self::wait_queue::{WaitId, WaitQueue, WaitStatus, Waiter};
