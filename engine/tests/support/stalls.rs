//! A waiter that stands still for 250 ms is taken for stopped, and sent no connection. A test that
//! expects one starts again if a wait took that long, and for no other reason.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Instant;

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
    let (start, outcome) = (Instant::now(), wait());
    if start.elapsed() < ms(250) { outcome } else { resume_unwind(Box::new(Stalled)) }
}
