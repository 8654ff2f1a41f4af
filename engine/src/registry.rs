//! Every pool of the process. Only making or freeing a pool locks it.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::raw::Core;
use crate::roster::Roster;

/// An id is a metric's label, so it is used again, or a pool for each request would make series
/// without end. It rests first, until this many others are free too.
const RESTING_IDS: usize = 64;

pub(crate) struct Registry {
    len: usize,
    /// The lowest index goes first, which keeps the workers' tables short.
    free: BinaryHeap<Reverse<usize>>,
    resting: VecDeque<u64>,
    last_id: u64,
    last_serial: u64,
}

static POOLS: Roster<Core> = Roster::new();
static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    len: 0,
    free: BinaryHeap::new(),
    resting: VecDeque::new(),
    last_id: 0,
    last_serial: 0,
});

pub(crate) fn lock() -> MutexGuard<'static, Registry> {
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Registry {
    /// In a fork child.
    pub fn forget_readers(&mut self) {
        POOLS.forget_readers();
    }
}

/// A pool's place in the registry. Only its serial is never used again.
pub(crate) struct Entry {
    pub index: usize,
    pub id: u64,
    pub serial: u64,
}

impl Entry {
    pub fn reserve() -> Self {
        #[cfg(not(loom))]
        crate::fork::watch();
        let registry = &mut *lock();
        let index = registry.free.pop().map_or(registry.len, |index| index.0);
        registry.len = registry.len.max(index + 1);
        let rested = (registry.resting.len() >= RESTING_IDS).then(|| registry.resting.pop_front());
        let id = rested.flatten().unwrap_or(registry.last_id + 1);
        registry.last_id = registry.last_id.max(id);
        registry.last_serial += 1;
        Self { index, id, serial: registry.last_serial }
    }

    pub fn publish(&self, core: &Arc<Core>) {
        let _turn = lock();
        POOLS.set(self.index, Some(core));
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        let mut registry = lock();
        POOLS.set(self.index, None);
        registry.free.push(Reverse(self.index));
        registry.resting.push_back(self.id);
    }
}

/// The live pools.
pub(crate) fn pools() -> impl Iterator<Item = Arc<Core>> {
    POOLS.iter()
}

/// Closes every pool of the process, for a host that is shutting down. Each worker's waits fail,
/// and it destroys its own pinned resources.
pub fn close_all() {
    pools().for_each(|core| core.close());
    crate::driver::run_chores();
}
