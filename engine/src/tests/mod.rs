//! The tests that need the engine's private parts.

#[cfg(loom)]
mod models;
#[cfg(not(loom))]
mod parts;
