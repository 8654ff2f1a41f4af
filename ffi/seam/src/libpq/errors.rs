//! The text of an error in a statement that was prepared in the same round trip as it was run.

use std::ffi::{CStr, c_char};
use std::ptr;

use lanepool_wire::Session;
use lanepool_wire::postgres::REPEATED_STATEMENT;

use super::api::{Handle, pq};
use super::cancel::link_of;

pub(super) const HOOKS: [(&CStr, *const ()); 1] = [(c"PQerrorMessage", error_message as _)];

/// libpq quotes the faulty line only if the call that failed had the text, so this makes such a
/// call. The wire has all that it reads, and so it never waits.
unsafe extern "C" fn error_message(handle: Handle) -> *mut c_char {
    // SAFETY: the caller gives a handle, and the link is not used after libpq has been called.
    unsafe {
        let text = link_of(handle).and_then(|link| {
            link.ask(|wire| match wire.session() {
                Session::Postgres(session) => session.failed_statement(),
                Session::Mysql(_) => None,
            })?
        });
        if let Some(text) = text {
            let name = REPEATED_STATEMENT.as_ptr();
            (pq().PQclear)((pq().PQprepare)(handle, name, text.as_ptr(), 0, ptr::null()));
        }
        (pq().PQerrorMessage)(handle)
    }
}
