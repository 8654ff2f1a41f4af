//! The wire's tests, except those that inspect their own process.

mod closing;
mod exports;
mod fuzz;
mod mysql_sessions;
mod postgres_sessions;
mod real_peer;
mod records;
mod rfc8448;
mod rustls_server;
mod shortcuts;
#[path = "../support/mod.rs"]
mod support;
mod writes;
