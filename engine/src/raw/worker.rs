//! The calling thread: its signal, and its lane in each pool.
//!
//! The table is the thread's own and is indexed by the pool's registry index. An entry keeps its
//! pool alive, so the index cannot be given to another pool while the entry is there.

use std::cell::{Cell, UnsafeCell};
use std::io;
use std::os::fd::RawFd;
use std::ptr::NonNull;
use std::sync::Arc;

use super::chores::SWEEP;
use super::lane::Lane;
use super::signal::{DRIVEN_CHORES, MANUAL_CHORES, Signal, WOKEN};
use super::{Core, Op, Step};
use crate::sys::{self, SeqCst, per_thread};

struct Membership {
    lane: NonNull<Lane>,
    core: Arc<Core>,
}

/// What a thread has from its first slow call until its exit.
struct Kit {
    signal: Arc<Signal>,
    /// crossbeam's own per-thread handle would never be dropped if it were made during the exit.
    epoch: sys::LocalHandle,
}

impl Kit {
    #[cold]
    fn new(signal: Arc<Signal>) -> Self {
        sys::at_thread_exit(crate::driver::worker_exit);
        Self { signal, epoch: sys::join_collector() }
    }
}

/// See [`keeping_lanes`].
#[derive(Clone, Copy, PartialEq, Eq)]
enum Keeping {
    No,
    Yes,
    /// A lane was due to end meanwhile.
    Overdue,
}

struct Worker {
    table: UnsafeCell<Vec<Option<Membership>>>,
    kit: UnsafeCell<Option<Kit>>,
    is_maintenance: Cell<bool>,
    keeping: Cell<Keeping>,
}

per_thread! {
    static WORKER: Worker = Worker {
        table: UnsafeCell::new(Vec::new()),
        kit: UnsafeCell::new(None),
        is_maintenance: Cell::new(false),
        keeping: Cell::new(Keeping::No),
    };
}

/// `body` must not call back into this module, and so must not drop a pool.
#[inline]
fn with_table<R>(body: impl FnOnce(&mut Vec<Option<Membership>>) -> R) -> R {
    // SAFETY: the table is this thread's, and no `body` re-enters, so the borrow is the only one.
    WORKER.with(|worker| body(unsafe { &mut *worker.table.get() }))
}

/// As [`with_table`].
#[inline]
fn with_kit<R>(body: impl FnOnce(&mut Option<Kit>) -> R) -> R {
    // SAFETY: as in `with_table`.
    WORKER.with(|worker| body(unsafe { &mut *worker.kit.get() }))
}

/// Makes the thread a worker, if it is not one yet.
fn as_worker<R>(body: impl FnOnce(&Kit) -> R) -> R {
    with_kit(|kit| body(kit.get_or_insert_with(|| Kit::new(Arc::default()))))
}

/// Runs foreign code from inside the core, which may be using a lane: none ends meanwhile.
#[inline]
pub(super) fn keeping_lanes(foreign: impl FnOnce()) {
    struct Outermost;

    impl Drop for Outermost {
        #[inline]
        fn drop(&mut self) {
            if WORKER.with(|worker| worker.keeping.replace(Keeping::No)) == Keeping::Overdue {
                signal().raise(DRIVEN_CHORES);
            }
        }
    }
    let _outermost = WORKER.with(|worker| {
        (worker.keeping.get() == Keeping::No).then(|| {
            worker.keeping.set(Keeping::Yes);
            Outermost
        })
    });
    foreign();
}

fn signal() -> Arc<Signal> {
    as_worker(|kit| kit.signal.clone())
}

/// Keeps other workers' lanes from being freed.
pub(super) fn pin() -> sys::Guard {
    as_worker(|kit| kit.epoch.pin())
}

/// The calling thread's own state. It stays the same for the thread's life, so a binding that has
/// faster thread-local storage than Rust's may keep it there.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Here(NonNull<Worker>);

impl Here {
    /// Finds it.
    #[inline]
    pub fn get() -> Self {
        WORKER.with(|worker| Self(NonNull::from(&**worker)))
    }

    /// The caller's lane in `core`, if it has one.
    ///
    /// A lane ends only in [`leave`], which no method of the core calls, and which a waker
    /// that runs inside one cannot reach. So the reference is good for the length of such a method.
    #[inline]
    pub(super) fn lane_in(self, core: &Core) -> Option<&Lane> {
        // SAFETY: a `Here` cannot leave its thread, whose worker is never dropped. No `with_table`
        // is running, as none re-enters. A lane in the table has not been removed; see above.
        unsafe {
            let table = &*self.0.as_ref().table.get();
            Some(table.get(core.entry.index)?.as_ref()?.lane.as_ref())
        }
    }
}

#[inline]
pub(super) fn lane_of(core: &Core) -> Option<&Lane> {
    Here::get().lane_in(core)
}

impl Core {
    /// The caller's lane, made now if need be.
    #[inline]
    pub(super) fn lane(&self) -> &Lane {
        lane_of(self).unwrap_or_else(|| self.join())
    }

    #[cold]
    fn join(&self) -> &Lane {
        let (signal, heeds) = (signal(), DRIVEN_CHORES | self.chore_bit());
        let lane = self.lanes.add(|index| Lane::new(index, heeds, signal.clone()));
        let member = Membership { lane, core: self.share() };
        with_table(|table| {
            if table.len() <= self.entry.index {
                table.resize_with(self.entry.index + 1, || None);
            }
            table[self.entry.index] = Some(member);
        });
        let lane = lane_of(self).expect("just joined");
        if self.dismissed.load(SeqCst) {
            self.ask(lane, super::chores::LEAVE);
        } else if self.portable && !self.has_hooks() && self.slots.len() > 0 {
            // Slots may have been doomed while there was no worker to ask.
            self.ask(lane, SWEEP);
        }
        if !(self.portable && self.has_hooks() || is_maintenance()) {
            // Only a worker can make the minimum, and there may have been none.
            self.prefill();
        }
        lane
    }
}

/// The first pool at or after `from` in the caller's table that passes `test`.
fn find_pool(from: usize, test: impl Fn(&Core, &Lane) -> bool) -> Option<Arc<Core>> {
    with_table(|table| {
        let mut members = table.get(from..)?.iter().flatten();
        // SAFETY: a lane in the table has not been removed.
        let member = members.find(|member| test(&member.core, unsafe { member.lane.as_ref() }))?;
        Some(member.core.clone())
    })
}

/// The pools that the caller has a lane in, and that pass `test`.
pub(super) fn pools(test: impl Fn(&Core) -> bool) -> impl Iterator<Item = Arc<Core>> {
    let mut from = 0;
    std::iter::from_fn(move || {
        find_pool(from, |core, _| test(core)).inspect(|core| from = core.entry.index + 1)
    })
}

/// Any pool that the caller has a lane in.
pub(crate) fn any_pool() -> Option<Arc<Core>> {
    find_pool(0, |_, _| true)
}

/// Whether the calling thread has chores: for pools with hooks, or for those without.
#[inline]
pub fn has_chores(with_hooks: bool) -> bool {
    let bit = if with_hooks { DRIVEN_CHORES } else { MANUAL_CHORES };
    with_kit(|kit| kit.as_ref().is_some_and(|kit| kit.signal.read() & bit != 0))
}

/// Begins the calling thread's next chore in `op`: in any pool with hooks, or in any without.
pub fn next_chore(op: &mut Op, with_hooks: bool) -> Option<(Arc<Core>, Step)> {
    let bit = if with_hooks { DRIVEN_CHORES } else { MANUAL_CHORES };
    if !with_kit(|kit| kit.as_ref().is_some_and(|kit| kit.signal.lower(bit))) {
        return None;
    }
    let mut from = 0;
    while let Some(core) = find_pool(from, |_, lane| lane.has_chores()) {
        from = core.entry.index + 1;
        // Read first: what `dismiss` doomed is then sure to be swept below.
        let dismissed = core.dismissed.load(SeqCst);
        if core.has_hooks() == with_hooks {
            if let Some(step) = core.next_chore(op) {
                return Some((core, step));
            }
        } else if core.has_hooks() {
            continue;
        }
        if dismissed && !core.is_held_by_caller() && !leave(&core) && with_hooks {
            from -= 1;
        }
    }
    None
}

/// Ends the caller's lane in `core`. False if that left chores, which have to be done first.
pub(crate) fn leave(core: &Core) -> bool {
    let Some(lane) = lane_of(core) else { return true };
    if WORKER.with(|worker| worker.keeping.get()) != Keeping::No {
        WORKER.with(|worker| worker.keeping.set(Keeping::Overdue));
        return true;
    }
    if core.has_hooks() && core.sweep_own_soon() {
        return false;
    }
    loop {
        core.empty_lane(lane);
        // A waiter may have looked while slots were on their way to the spare stack. A grant
        // that fails puts a slot back in the lane, hence the loop.
        core.serve(lane);
        if !lane.may_have_idle() {
            break;
        }
    }
    if core.has_hooks() && core.remind(lane) {
        return false;
    }
    let index = lane.index;
    let member = with_table(|table| table[core.entry.index].take());
    // SAFETY: this is the lane's worker, and the lane is out of its table.
    unsafe { core.lanes.remove(index) };
    drop(member);
    true
}

/// Frees what the thread has left once it is in no pool. A later call starts afresh.
pub(crate) fn end() {
    drop(with_table(std::mem::take));
    drop(with_kit(Option::take));
}

/// Leaks the thread's lanes and signal, in a fork child.
pub(crate) fn forget() {
    std::mem::forget(with_table(std::mem::take));
    std::mem::forget(with_kit(Option::take));
}

/// A descriptor that is readable while the calling thread has chores, or a wait that it polled with
/// no waker should be polled again. It is open until the thread exits.
pub fn thread_descriptor() -> io::Result<RawFd> {
    as_worker(|kit| kit.signal.bell.descriptor())
}

/// Makes the [descriptor](thread_descriptor) unreadable. Do the chores and poll afterwards.
pub fn rearm() {
    as_worker(|kit| {
        kit.signal.bell.silence();
        kit.signal.lower(WOKEN);
    });
}

/// Makes a new thread the maintenance worker, which sleeps on `signal`.
pub(crate) fn become_maintenance(signal: Arc<Signal>) {
    with_kit(|kit| *kit = Some(Kit::new(signal)));
    WORKER.with(|worker| worker.is_maintenance.set(true));
}

pub(crate) fn is_maintenance() -> bool {
    WORKER.with(|worker| worker.is_maintenance.get())
}
