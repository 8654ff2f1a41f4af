//! Stopping a panic in foreign code.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

/// Runs `foreign`, and gives the message of a panic in it, which the panic hook has reported
/// already. Such code may be running on behalf of another caller, or during another panic.
#[inline(always)]
pub(crate) fn contain<R>(foreign: impl FnOnce() -> R) -> Result<R, String> {
    panic::catch_unwind(AssertUnwindSafe(foreign)).map_err(message)
}

#[cold]
#[inline(never)]
fn message(payload: Box<dyn Any + Send>) -> String {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message").into();
    // The payload's own destructor may panic too, and so may that panic's payload.
    let _ = panic::catch_unwind(AssertUnwindSafe(|| drop(payload))).map_err(std::mem::forget);
    text
}
