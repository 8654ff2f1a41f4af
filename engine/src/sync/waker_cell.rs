//! A stored `Waker`, which is the only foreign code that the core runs. A panic in waking one goes
//! no further, since the thread that wakes it may be serving other waiters.

use std::task::Waker;

use super::thread::call_waker;
use super::unwind::contain;
use crate::sys::AtomicWaker;

#[derive(Default)]
pub(crate) struct WakerCell(AtomicWaker);

impl WakerCell {
    #[inline]
    pub fn set(&self, waker: &Waker) {
        call_waker(|| self.0.register(waker));
    }

    #[inline(always)]
    pub fn wake(&self) {
        if let Some(waker) = self.0.take() {
            call_waker(|| _ = contain(|| waker.wake()));
        }
    }

    #[inline(always)]
    pub fn clear(&self) {
        if let Some(waker) = self.0.take() {
            call_waker(|| _ = contain(|| drop(waker)));
        }
    }
}
