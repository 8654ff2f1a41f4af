//! `lp_op`: an operation of the step form, in its caller's memory.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use engine::raw::{self, AcquireError, Core, Form, Op, Site, Step, Test};

use crate::boundary::{Outcome, lp_pool};
use crate::hang_up::lp_hang_up;
use crate::lease::lp_lease;
use crate::status::{self, lp_status};

#[repr(C)]
pub struct lp_op {
    pub size: u32,
    pub descriptor: i32,
    pub pool: *const lp_pool,
    pub lease: lp_lease,
    outcome: u32,
    line: u32,
    file: *const c_char,
    held_ms: u64,
    pub hang_up: lp_hang_up,
    /// One of the constants below, which stray memory is unlikely to match.
    pub phase: u64,
    /// The last status that was returned.
    pub step: lp_status,
    /// What to return after trailing chores.
    pub result: lp_status,
    pub op: Room,
}

#[repr(C)]
pub union Room {
    pub op: MaybeUninit<Op>,
    size: [u64; 14],
}

const _: () = assert!(size_of::<lp_op>() == 232);

pub const ENDED: u64 = 0;
/// `op` is pending in the core.
pub const PENDING: u64 = 0x6c61_6e65_706f_6f6c;
/// The operation is over and only chores remain. The pool may be gone by their end.
pub const TRAILING: u64 = PENDING + 1;

/// Stores the result of an acquire that succeeded. Nothing reads the other fields of an operation
/// that has ended.
///
/// # Safety
/// `out` must be writable.
#[inline(always)]
pub unsafe fn report_lease(
    out: NonNull<lp_op>,
    pool: *const lp_pool,
    lease: lp_lease,
) -> lp_status {
    let op = out.as_ptr();
    // SAFETY: passed on from the caller.
    unsafe {
        (&raw mut (*op).size).write(size_of::<lp_op>() as u32);
        (&raw mut (*op).pool).write(pool);
        (&raw mut (*op).lease).write(lease);
        (&raw mut (*op).phase).write(ENDED);
    }
    status::OK
}

/// Stores an operation's progress, and gives its status.
///
/// # Safety
/// `out` must be writable, and `step` must be from `core`.
pub unsafe fn report(out: NonNull<lp_op>, core: &Core, op: Op, step: Step) -> lp_status {
    let bare = lp_lease::bare;
    let none = || bare(std::ptr::null_mut());
    let (result, lease) = match step {
        Step::Leased(lease) => {
            // SAFETY: passed on from the caller.
            return unsafe { report_lease(out, core, lp_lease::new(core, lease)) };
        }
        Step::Done => (status::OK, none()),
        Step::Failed(error) => (status::of_acquire(core, error), none()),
        Step::Create => (status::DO_CREATE, none()),
        Step::Destroy(resource) => (status::DO_DESTROY, bare(resource)),
        Step::Wait => (status::DO_WAIT, none()),
        Step::Chores => (status::DO_CHORES, none()),
        Step::Test(Test::Validate, resource) => (status::DO_VALIDATE, bare(resource)),
        Step::Test(Test::Reset, resource) => (status::DO_RESET, bare(resource)),
        Step::Test(Test::Health, resource) => (status::DO_CHECK, bare(resource)),
        Step::Report(_) => (status::DO_REPORT, none()),
        Step::AskRecover => (status::DO_ASK_RECOVER, none()),
        Step::Leak(leak) => (status::DO_REPORT_LEAK, bare(leak.resource)),
        Step::Pack(resource) => (status::DO_PACK, bare(resource)),
        Step::Adopt => (status::DO_ADOPT, none()),
    };
    let (outcome, site, held_ms) = match step {
        Step::Report(outcome) => (outcome as u32, Site::default(), 0),
        Step::Leak(leak) => (0, leak.site, leak.held.as_millis() as u64),
        _ => (0, Site::default(), 0),
    };
    let trails = match step {
        Step::Done => !op.is_chore(),
        // A waiter that passed a grant on may have left itself a slot to destroy.
        Step::Failed(error) => {
            matches!(error, AcquireError::Closed | AcquireError::Unavailable)
        }
        _ => false,
    };
    let (phase, step) = if op.is_pending() {
        (PENDING, result)
    } else if trails && (raw::has_chores(Form::Steps) || raw::has_chores(Form::Callbacks)) {
        (TRAILING, status::DO_CHORES)
    } else {
        (ENDED, result)
    };
    let op = lp_op {
        size: size_of::<lp_op>() as u32,
        descriptor: -1,
        pool: core,
        lease,
        outcome,
        line: site.line,
        file: site.file as _,
        held_ms,
        hang_up: lp_hang_up::default(),
        phase,
        step,
        result,
        op: Room { op: MaybeUninit::new(op) },
    };
    // SAFETY: passed on from the caller.
    unsafe { out.write(op) };
    step
}

/// As [`report`], but misuse leaves `out` as it was.
///
/// # Safety
/// As for [`report`].
pub unsafe fn report_unless_misuse(
    out: NonNull<lp_op>,
    core: &Core,
    op: Op,
    step: Step,
) -> Outcome {
    match step {
        Step::Failed(error @ (AcquireError::Stale | AcquireError::WrongThread)) => {
            Err(status::of(error))
        }
        // SAFETY: passed on from the caller.
        _ => Ok(unsafe { report(out, core, op, step) }),
    }
}

#[cfg(test)]
crate::layout::matches_header! {
    lp_op: size, descriptor, pool, lease, outcome, line, file, held_ms, hang_up, phase as opaque
}
