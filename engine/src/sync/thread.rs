//! The calling thread's own state: its parker, its epoch handle and its role.

use std::cell::{Cell, UnsafeCell};
use std::sync::Arc;

use once_cell::race::OnceRef;

use super::parker::{Events, Parker};
use crate::sys::{self, per_thread};

/// What runs as a thread exits, before its state is freed. `runtime` installs it.
pub(crate) static ON_EXIT: OnceRef<'static, fn()> = OnceRef::new();

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// A thread of the program's.
    User,
    /// The engine's thread for timers and for messages from other processes. It runs no callback.
    Maintenance,
    /// One of the engine's threads for the callbacks that the maintenance thread finds due.
    Callbacks,
}

/// What a thread has from its first call off the fast path until its exit.
struct Handles {
    parker: Arc<Parker>,
    /// crossbeam's own per-thread handle would never be dropped if it were made during the exit.
    epoch: sys::LocalHandle,
}

impl Handles {
    #[cold]
    fn new(parker: Arc<Parker>) -> Self {
        sys::at_thread_exit(exit);
        Self { parker, epoch: sys::join_collector() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum WakerCall {
    None,
    Running,
    /// The call is running, and a chore has been put off until it returns.
    DeferredChore,
}

struct ThreadState {
    handles: UnsafeCell<Option<Handles>>,
    role: Cell<Role>,
    waker_call: Cell<WakerCall>,
}

per_thread! {
    static STATE: ThreadState = ThreadState {
        handles: UnsafeCell::new(None),
        role: Cell::new(Role::User),
        waker_call: Cell::new(WakerCall::None),
    };
}

/// `body` must not call back into this module.
#[inline]
fn with_option<R>(body: impl FnOnce(&mut Option<Handles>) -> R) -> R {
    // SAFETY: the state is this thread's, and no `body` re-enters, so the borrow is the only one.
    STATE.with(|state| body(unsafe { &mut *state.handles.get() }))
}

fn with_handles<R>(body: impl FnOnce(&Handles) -> R) -> R {
    with_option(|handles| body(handles.get_or_insert_with(|| Handles::new(Arc::default()))))
}

pub(crate) fn parker() -> Arc<Parker> {
    with_handles(|handles| handles.parker.clone())
}

/// Whether `event` is raised for the calling thread.
#[inline]
pub(crate) fn has_event(event: Events) -> bool {
    with_option(|handles| handles.as_ref().is_some_and(|it| it.parker.events().contains(event)))
}

/// Lowers `event` for the calling thread, and says whether it was raised.
pub(crate) fn take_event(event: Events) -> bool {
    with_option(|handles| handles.as_ref().is_some_and(|it| it.parker.lower(event)))
}

/// Pins the epoch, which keeps other threads' lanes from being freed.
pub(crate) fn pin_epoch() -> sys::Guard {
    with_handles(|handles| handles.epoch.pin())
}

/// Tells the threads that are alive apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Id(usize);

#[inline]
pub(crate) fn id() -> Id {
    STATE.with(|state| Id(std::ptr::from_ref(state).addr()))
}

pub(crate) fn role() -> Role {
    STATE.with(|state| state.role.get())
}

pub(crate) fn set_role(role: Role) {
    STATE.with(|state| state.role.set(role));
}

/// Gives a new thread a parker that others have already.
pub(crate) fn set_parker(parker: Arc<Parker>) {
    with_option(|handles| *handles = Some(Handles::new(parker)));
}

/// Runs `call`, which wakes, clones or drops a `Waker`. That is foreign code, and may drop a pool
/// whose lane is in use further up the stack; see [`defer_if_in_waker`].
#[inline]
pub(super) fn call_waker(call: impl FnOnce()) {
    struct Outermost;

    impl Drop for Outermost {
        #[inline]
        fn drop(&mut self) {
            if STATE.with(|it| it.waker_call.replace(WakerCall::None)) == WakerCall::DeferredChore {
                parker().raise(Events::CALLBACK_CHORES);
            }
        }
    }
    let _outermost = STATE.with(|state| {
        (state.waker_call.get() == WakerCall::None).then(|| {
            state.waker_call.set(WakerCall::Running);
            Outermost
        })
    });
    call();
}

/// Says whether the caller is inside [`call_waker`], where it must not end a lane. If so, the
/// thread is told of its chores again once that call returns.
pub(crate) fn defer_if_in_waker() -> bool {
    STATE.with(|state| {
        let is_inside = state.waker_call.get() != WakerCall::None;
        state.waker_call.set(if is_inside { WakerCall::DeferredChore } else { WakerCall::None });
        is_inside
    })
}

/// Leaves every pool and frees the thread's state. A later call into the engine starts afresh.
pub(crate) fn exit() {
    if let Some(hook) = ON_EXIT.get() {
        hook();
    }
    drop(with_option(Option::take));
}

/// Leaks the thread's handles, which are the parent's.
pub(crate) fn reset_after_fork() {
    std::mem::forget(with_option(Option::take));
}
