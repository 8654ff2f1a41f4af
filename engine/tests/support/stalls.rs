//! A thread that stands still for 250 ms changes some outcomes: as a waiter it is taken for
//! stopped, and its idle slots age. A test of those starts again after such a stall, and only then.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::{Duration, Instant};

use super::{ms, wait_until};

struct Stalled;

pub fn until_prompt(test: impl Fn()) {
    wait_until("no wait stalls", || match catch_unwind(AssertUnwindSafe(&test)) {
        Ok(()) => true,
        Err(cause) if cause.is::<Stalled>() => false,
        Err(cause) => resume_unwind(cause),
    });
}

/// For use inside [`until_prompt`].
pub fn promptly<R>(wait: impl FnOnce() -> R) -> R {
    within(ms(250), wait)
}

/// The same for an outcome that a shorter stall changes.
pub fn within<R>(limit: Duration, wait: impl FnOnce() -> R) -> R {
    let (start, outcome) = (Instant::now(), wait());
    if start.elapsed() < limit { outcome } else { resume_unwind(Box::new(Stalled)) }
}

/// As `in_both_modes`, with each test inside [`until_prompt`].
#[macro_export]
macro_rules! until_prompt_in_both_modes {
    ($(fn $name:ident() $body:block)*) => {
        in_both_modes! { $(fn $name() { $crate::support::stalls::until_prompt(|| $body) })* }
    };
}
