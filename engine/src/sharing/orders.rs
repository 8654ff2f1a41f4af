//! What one member asks of all. The sheet counts the orders, and each member those it has obeyed.

use super::Member;
use crate::sys::SeqCst;

#[derive(Clone, Copy)]
pub(crate) enum Order {
    Invalidate,
    Evict,
}

impl Member {
    /// The caller then announces it.
    pub fn order(&self, order: Order) {
        self.sheet().orders[order as usize].fetch_add(1, SeqCst);
    }

    /// Runs `action` if there is a new order. Two threads may both run it, so it is given a test,
    /// to make between reading a slot and marking it, that the other has not finished.
    pub fn obey(&self, order: Order, action: impl FnOnce(&dyn Fn() -> bool)) {
        let obeyed = &self.obeyed[order as usize];
        let (before, count) =
            (obeyed.load(SeqCst), self.sheet().orders[order as usize].load(SeqCst));
        if before != count {
            action(&|| obeyed.load(SeqCst) == before);
            let _ = obeyed.compare_exchange(before, count, SeqCst, SeqCst);
        }
    }

    /// The calls of `invalidate` that this pool has acted on.
    pub fn invalidations_obeyed(&self) -> u32 {
        self.obeyed[Order::Invalidate as usize].load(SeqCst)
    }

    pub fn invalidations(&self) -> u32 {
        self.sheet().orders[Order::Invalidate as usize].load(SeqCst)
    }

    pub fn has_orders(&self) -> bool {
        let mut counts = self.sheet().orders.iter().zip(&self.obeyed);
        counts.any(|(given, obeyed)| given.load(SeqCst) != obeyed.load(SeqCst))
    }
}
