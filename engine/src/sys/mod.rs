//! What the engine takes from its platform: Linux, or loom's model of one.
//!
//! # Memory ordering
//!
//! Every race in the engine has one shape: each side writes its own word and then reads the
//! other's (a release shelves a slot and reads the gate; a waiter counts itself in the gate and
//! looks for a slot). Only `SeqCst` forbids both reads from missing, so that is the ordering of
//! every protocol word. On x86-64 it costs loads and exchanges nothing extra. Each `Relaxed` access
//! names the `SeqCst` one that publishes it, or is a statistic that orders nothing.

mod descriptors;
mod doorbell;
mod files;
mod post;
mod wire;
pub(crate) use descriptors::{Bell, Descriptor, at_fork, close_on_exec, mute, put_over};
pub(crate) use doorbell::{Doorbell, is_deserted};
pub(crate) use files::{
    Lock, Mapping, PLAIN_FILE, close, is_locked, is_mount_root, lock, thread, user,
};
pub(crate) use wire::{Watch, Wire, await_input, input, is_quiet};

#[cfg(not(loom))]
mod linux;
#[cfg(not(loom))]
mod threads;
#[cfg(not(loom))]
pub(crate) use {linux::*, threads::*};

#[cfg(loom)]
mod model;
#[cfg(loom)]
pub(crate) use model::*;

pub(crate) use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

/// Nanoseconds on the monotonic clock.
pub(crate) type Nanos = u64;

/// A time that never comes.
pub(crate) const NEVER: Nanos = Nanos::MAX;

/// A duration in nanoseconds; anything above 584 years is [`NEVER`].
pub(crate) fn nanos(duration: std::time::Duration) -> Nanos {
    duration.as_nanos().try_into().unwrap_or(NEVER)
}
