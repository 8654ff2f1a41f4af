//! A stored waker: the one piece of foreign code that the core runs.
//!
//! Waking, cloning or dropping one may drop a pool, so the caller's lanes are kept meanwhile.

use std::task::Waker;

use super::worker::keeping_lanes;
use crate::sys::AtomicWaker;

#[derive(Default)]
pub(super) struct Alarm(AtomicWaker);

impl Alarm {
    #[inline]
    pub fn set(&self, waker: &Waker) {
        keeping_lanes(|| self.0.register(waker));
    }

    #[inline]
    pub fn ring(&self) {
        if let Some(waker) = self.0.take() {
            keeping_lanes(|| waker.wake());
        }
    }

    #[inline]
    pub fn clear(&self) {
        if let Some(waker) = self.0.take() {
            keeping_lanes(|| drop(waker));
        }
    }
}
