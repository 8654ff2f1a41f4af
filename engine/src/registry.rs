//! Every pool of the process. Only making or freeing a pool, and the maintenance thread, lock it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::raw::Core;

pub(crate) struct Registry {
    pools: Vec<Weak<Core>>,
    /// The lowest index goes first, which keeps the workers' tables short.
    free: BinaryHeap<Reverse<usize>>,
    last_id: u64,
}

static REGISTRY: Mutex<Registry> =
    Mutex::new(Registry { pools: Vec::new(), free: BinaryHeap::new(), last_id: 0 });

pub(crate) fn lock() -> MutexGuard<'static, Registry> {
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A pool's place in the registry. The index is reused once the pool is gone; the id never is.
pub(crate) struct Entry {
    pub index: usize,
    pub id: u64,
}

impl Entry {
    pub fn reserve() -> Self {
        #[cfg(not(loom))]
        crate::fork::watch();
        let mut registry = lock();
        let index = registry.free.pop().map_or(registry.pools.len(), |index| index.0);
        if index == registry.pools.len() {
            registry.pools.push(Weak::new());
        }
        registry.last_id += 1;
        let id = registry.last_id;
        Self { index, id }
    }

    pub fn publish(&self, core: &Arc<Core>) {
        lock().pools[self.index] = Arc::downgrade(core);
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        let mut registry = lock();
        registry.pools[self.index] = Weak::new();
        registry.free.push(Reverse(self.index));
    }
}

/// The live pools. The lock is not held between two.
pub(crate) fn pools() -> impl Iterator<Item = Arc<Core>> {
    let entries = (0..).map_while(|index| lock().pools.get(index).map(Weak::upgrade));
    entries.flatten()
}

/// Closes every pool of the process, for a host that is shutting down. Each worker's waits fail,
/// and it destroys its own pinned resources.
pub fn close_all() {
    pools().for_each(|core| core.close());
    crate::driver::run_chores();
}
