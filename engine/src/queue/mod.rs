//! The wait queue: a node for each waiter, and a ring that keeps them in order of arrival.

mod nested;
mod ring;
mod ticket;
mod wait_queue;

pub(crate) use self::nested::NestedWaits;
pub(crate) use self::ticket::{Place, Ticket};
pub(crate) use self::wait_queue::{WaitId, WaitQueue, WaitStatus, Waiter};
