//! The seam under libpq.
//!
//! A real handle opens each connection and logs in, and is then thrown away. Every borrower's
//! handle is made with options that ask for no encryption and no authentication, and its `socket`,
//! `connect`, `send` and `recv` lead to the wire.

mod api;
mod cancel;
mod cancel_request;
mod errors;
mod exports;
mod io;
mod key;
mod login;
mod options;
mod resolved;
mod swoole;
