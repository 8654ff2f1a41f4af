//! The core: every pooling rule, as a state machine that calls no user code.
//!
//! A caller starts an [`Op`], does the [`Step`] that it is given, and resumes, until it gets a
//! result. [`Pool`](crate::Pool), the C ABI and the PHP extension are all drivers of this kind.
//! Most programs want one of those.
//!
//! # Why no waiter is forgotten
//!
//! While there are waiters and free capacity, somebody is obliged to serve the queue:
//!
//! - Whoever frees capacity publishes it and then reads the gate. A waiter counts itself in the
//!   gate, takes a seat and then looks for capacity. One of the two sees the other.
//! - A waiter that finds an older one need not look: the oldest did, and serving goes on until
//!   the queue or the capacity runs out.
//! - A release that leaves its slot to be overtaken hands its duty to the oldest waiter, as a
//!   nudge. That waiter serves before it drops the nudge, however its wait ends.
//! - A pinned slot can only be given up by its own worker, which is asked to in a chore.

mod acquire;
mod aging;
mod alarm;
mod breaker;
mod budget;
mod cargo;
mod chores;
mod fifo;
mod fork;
mod gate;
mod health;
mod hit;
mod lane;
mod lanes;
mod leaks;
mod leaving;
mod membership;
mod meter;
mod minimum;
mod op;
mod packing;
mod permits;
mod queue;
mod release;
mod resize;
mod retire;
mod revoke;
mod rivals;
mod segments;
mod serve;
mod shipping;
mod shutdown;
pub(crate) mod signal;
mod slot;
mod slots;
mod snapshot;
mod stack;
mod steps;
mod sweeping;
mod tally;
mod tether;
mod tournament;
mod upkeep;
mod wait;
mod watching;
pub(crate) mod worker;

#[cfg(all(test, loom))]
mod models;

use std::fmt;
use std::sync::{Arc, Weak};

use crossbeam_utils::CachePadded;

pub(crate) use self::breaker::Breaker;
pub(crate) use self::gate::{ALERTS, NEWS, OVER, RIVALS, waiters_in};
pub use self::hit::Returned;
pub use self::leaks::{Leak, Site};
pub(crate) use self::meter::Meter;
pub use self::op::Op;
pub(crate) use self::revoke::Closing;
pub use self::shutdown::Drained;
pub use self::steps::{Lease, Refusal, Reply, Step, Test, Wait};
pub(crate) use self::tally::Tally;
pub use self::tether::{Connection, HangUp};
pub(crate) use self::tournament::{TICKET_STEP, is_older};
pub use self::worker::{Here, has_chores, next_chore, rearm, thread_descriptor};
use crate::driver::Hooks;
use crate::registry::Entry;
use crate::sys::{self, AtomicBool, AtomicU32, AtomicU64, NEVER, Nanos};
use crate::{BuildError, Config, ManualClock};

/// A pooled resource, as the core sees it. The core never looks behind the pointer.
pub type Resource = *mut ();

/// A pool's state. Its owner ends it with [`Core::dismiss`]; the memory goes once every worker
/// that used it has let go of its lane.
#[repr(C)]
pub struct Core {
    // What a hit reads.
    gate: gate::Gate,
    pub(crate) entry: Entry,
    key: u64,
    portable: bool,

    pub(crate) config: Config,
    patience: Nanos,
    user_data: usize,
    pub(crate) hooks: Option<Box<dyn Hooks>>,
    this: Weak<Core>,
    lanes: lanes::Lanes,
    slots: slots::Slots,
    /// Idle slots of a portable pool whose worker has gone.
    spare: stack::Stack,
    /// In a named pool: its own `max_size`, and the ledger's permits that it holds.
    budget: budget::Budget,
    membership: membership::Membership,
    /// A resource has had a descriptor.
    has_wires: AtomicBool,
    /// When they were last looked at. Relaxed: it is the maintenance thread's.
    wires_checked: AtomicU64,
    /// Permits whose revoked connections are [`Closing`].
    closing: AtomicU32,
    /// A try was refused while pinned slots were idle, and nothing has been freed since.
    wanted: AtomicBool,
    dismissed: AtomicBool,
    /// Callers that have neither a slot nor a seat to show. Pinned ones are counted in their lanes.
    paused: AtomicU32,
    /// When the maintenance thread should next visit.
    pub(crate) due: AtomicU64,
    /// A task was nudged, and the maintenance thread will see that it did not stall the queue.
    pub(crate) nudged_a_task: AtomicBool,
    own_breaker: Breaker,
    /// A packed [`StrategyKind`](crate::StrategyKind).
    strategy: AtomicU64,
    upkeep: upkeep::Upkeep,
    queue: CachePadded<queue::Queue>,
    own_tally: Tally,
}

impl Core {
    /// Makes a pool. With `hooks`, any call on a worker can do this pool's chores; without, the
    /// caller fetches them with [`next_chore`]. `user_data` is only kept for the caller.
    pub fn new(
        config: &Config,
        hooks: Option<Box<dyn Hooks>>,
        user_data: usize,
    ) -> Result<Arc<Self>, BuildError> {
        config.check().map_err(BuildError::Config)?;
        let entry = Entry::reserve();
        let core = Arc::new_cyclic(|this| Self {
            gate: Default::default(),
            key: entry.serial.wrapping_mul(0x9e37_79b9_7f4a_7c15),
            entry,
            portable: config.portable,
            patience: sys::nanos(config.patience),
            config: config.clone(),
            user_data,
            hooks,
            this: this.clone(),
            lanes: Default::default(),
            slots: Default::default(),
            spare: Default::default(),
            budget: budget::Budget::new(config.max_size),
            membership: Default::default(),
            has_wires: Default::default(),
            wires_checked: Default::default(),
            closing: Default::default(),
            wanted: Default::default(),
            dismissed: Default::default(),
            paused: Default::default(),
            due: AtomicU64::new(NEVER),
            nudged_a_task: Default::default(),
            own_breaker: Default::default(),
            strategy: AtomicU64::new(config.strategy.pack()),
            upkeep: Default::default(),
            queue: Default::default(),
            own_tally: Default::default(),
        });
        // SAFETY: it is the gate's own word, and an `Arc` does not move what it holds.
        unsafe { core.gate.move_to(None) };
        if config.watches_each_call() {
            core.gate.set_for_good(gate::WATCHED);
        }
        if config.oldest_first {
            core.gate.set_for_good(gate::OLDEST_FIRST);
        }
        core.mirror_breaker();
        core.entry.publish(&core);
        if let Some(Err(cause)) = config.name.as_ref().map(|_| core.join_ledger()) {
            core.drop_here();
            return Err(BuildError::Sharing(cause));
        }
        Ok(core)
    }

    /// Drops a pool that no worker has a lane in, with its hooks, on this thread. The maintenance
    /// thread may be holding it for a moment.
    pub fn drop_here(mut self: Arc<Self>) {
        while let Err(shared) = Arc::try_unwrap(self) {
            self = shared;
            std::thread::sleep(std::time::Duration::from_micros(200));
        }
    }

    /// A number from 1 that no other pool of this process has now. Pools that share a budget have
    /// the same one, which follows from their name and scope.
    pub fn id(&self) -> u64 {
        self.reach_budget();
        self.member().map_or(self.entry.id, |member| member.ledger.id)
    }

    /// A number of this pool's alone, which stray memory is unlikely to match.
    #[inline]
    pub fn key(&self) -> u64 {
        self.key
    }

    /// What was given to [`Core::new`].
    pub fn user_data(&self) -> usize {
        self.user_data
    }

    /// Whether the pool was given [`Hooks`].
    #[inline]
    pub fn has_hooks(&self) -> bool {
        self.hooks.is_some()
    }

    /// Whether any worker may take any idle slot.
    pub fn is_portable(&self) -> bool {
        self.portable
    }

    /// Another reference to the pool.
    pub fn share(&self) -> Arc<Self> {
        self.this.upgrade().expect("borrowed, so alive")
    }

    fn now(&self) -> Nanos {
        self.config.clock.as_ref().map_or_else(sys::now, ManualClock::nanos)
    }

    /// A few milliseconds ahead of [`now`](Self::now), unless the kernel's tick is late.
    fn about_now(&self) -> Nanos {
        self.config.clock.as_ref().map_or_else(sys::about_now, ManualClock::nanos)
    }

    /// A time on the pool's clock, as one to sleep until. A manual clock wakes sleepers itself.
    fn real_time(&self, time: Nanos) -> Nanos {
        if self.config.clock.is_some() { NEVER } else { time }
    }
}

impl fmt::Debug for Core {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut pool = f.debug_struct("Pool");
        pool.field("id", &self.id());
        pool.field("stats", &self.stats()).finish_non_exhaustive()
    }
}
