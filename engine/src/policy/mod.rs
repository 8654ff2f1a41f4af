//! The pool's rules. Each takes facts and the time, and says what should happen.

mod breaker;
mod expiry;
mod fairness;
mod leaks;
mod schedule;

pub(crate) use self::breaker::{Admission, Breaker, Circuit, Transition};
pub(crate) use self::expiry::Expiry;
pub(crate) use self::fairness::Fairness;
pub(crate) use self::leaks::LeakDetector;
pub(crate) use self::schedule::Schedule;
