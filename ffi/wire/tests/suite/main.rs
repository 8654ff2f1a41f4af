//! The wire's tests, except those that inspect their own process.

mod closing;
mod records;
#[path = "../support/mod.rs"]
mod support;
mod writes;
