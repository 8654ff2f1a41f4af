//! The step form: the core's state machine, as it is.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::Arc;

use engine::driver;
use engine::raw::{self, Connection, Core, Lease, Op, Refusal, Reply, Returned, Site, Step, Test};

use crate::boundary::{self, Outcome, guard, lp_pool, output, pool_in_form};
use crate::hang_up::lp_hang_up;
use crate::hit;
use crate::lease::lp_lease;
use crate::status::{self, lp_status};

#[repr(C)]
pub struct lp_op {
    size: u32,
    descriptor: i32,
    pool: *const lp_pool,
    lease: lp_lease,
    outcome: u32,
    line: u32,
    file: *const c_char,
    held_ms: u64,
    hang_up: lp_hang_up,
    /// One of the constants below, which stray memory is unlikely to match.
    phase: u64,
    /// The last status that was returned.
    step: lp_status,
    /// What to return after trailing chores.
    result: lp_status,
    op: Room,
}

#[repr(C)]
union Room {
    op: MaybeUninit<Op>,
    size: [u64; 14],
}

const _: () = assert!(size_of::<lp_op>() == 232);

const ACQUIRE_POLLED: u32 = 1;

const ENDED: u64 = 0;
/// `op` is pending in the core.
const PENDING: u64 = 0x6c61_6e65_706f_6f6c;
/// The operation is over and only chores remain. The pool may be gone by their end.
const TRAILING: u64 = PENDING + 1;

/// Stores an operation's progress, and gives its status.
///
/// # Safety
/// `out` must be writable, and `step` must be from `core`.
unsafe fn report(out: NonNull<lp_op>, core: &Core, op: Op, step: Step) -> lp_status {
    let bare = lp_lease::bare;
    let none = || bare(std::ptr::null_mut());
    let (result, lease) = match step {
        // SAFETY: passed on from the caller.
        Step::Leased(lease) => (status::OK, unsafe { lp_lease::new(core, lease) }),
        Step::Done => (status::OK, none()),
        Step::Failed(refusal) => (status::of_acquire(core, refusal), none()),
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
        Step::Failed(refusal) => matches!(refusal, Refusal::Closed | Refusal::Unavailable),
        _ => false,
    };
    let (phase, step) = if op.is_pending() {
        (PENDING, result)
    } else if trails && (raw::has_chores(false) || raw::has_chores(true)) {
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
unsafe fn report_unless_misuse(out: NonNull<lp_op>, core: &Core, op: Op, step: Step) -> Outcome {
    match step {
        Step::Failed(refusal @ (Refusal::Stale | Refusal::WrongThread)) => Err(status::of(refusal)),
        // SAFETY: passed on from the caller.
        _ => Ok(unsafe { report(out, core, op, step) }),
    }
}

/// # Safety
/// `out` must be writable, and `start` must begin an operation on `core`.
unsafe fn begin(out: NonNull<lp_op>, core: &Core, start: impl FnOnce(&mut Op) -> Step) -> Outcome {
    let mut op = Op::default();
    let step = start(&mut op);
    // SAFETY: passed on from the caller.
    unsafe { report_unless_misuse(out, core, op, step) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_op_acquire(
    pool: *mut lp_pool,
    timeout_ms: u64,
    flags: u32,
    op: *mut lp_op,
) -> lp_status {
    // SAFETY: the header's contract.
    unsafe {
        match acquire_hit(pool, flags, op, Core::acquire_hit) {
            true => status::OK,
            false => acquire_oldest(pool, timeout_ms, flags, op),
        }
    }
}

/// # Safety
/// The contract of `lp_op_acquire`.
#[inline(always)]
unsafe fn acquire_hit(pool: *mut lp_pool, flags: u32, op: *mut lp_op, how: hit::Acquire) -> bool {
    // SAFETY: passed on from the caller. Nothing reads the other fields of an operation that has
    // ended.
    unsafe {
        let is_valid = !op.is_null() && flags & !ACQUIRE_POLLED == 0;
        let Some(lease) = is_valid.then(|| hit::acquire(pool, false, how)).flatten() else {
            return false;
        };
        (&raw mut (*op).size).write(size_of::<lp_op>() as u32);
        (&raw mut (*op).pool).write(pool);
        (&raw mut (*op).lease).write(lease);
        (&raw mut (*op).phase).write(ENDED);
    }
    true
}

/// # Safety
/// The contract of `lp_op_acquire`.
#[inline(never)]
unsafe extern "C" fn acquire_oldest(
    pool: *mut lp_pool,
    timeout_ms: u64,
    flags: u32,
    op: *mut lp_op,
) -> lp_status {
    // SAFETY: passed on from the caller.
    unsafe {
        match acquire_hit(pool, flags, op, Core::acquire_oldest_hit) {
            true => status::OK,
            false => acquire_slow(pool, timeout_ms, flags, op),
        }
    }
}

/// # Safety
/// The contract of `lp_op_acquire`.
#[cold]
#[inline(never)]
unsafe extern "C" fn acquire_slow(
    pool: *mut lp_pool,
    timeout_ms: u64,
    flags: u32,
    op: *mut lp_op,
) -> lp_status {
    // SAFETY: passed on from the caller; the operation is this pool's.
    guard(|| unsafe {
        let (core, out) = (pool_in_form(pool, false)?, output(op)?);
        let acquire = match flags {
            0 => Core::acquire,
            ACQUIRE_POLLED => Core::acquire_polled,
            _ => return Err(status::BAD_ARGUMENT),
        };
        begin(out, core, |op| acquire(core, op, boundary::wait(timeout_ms)))
    })
}

/// # Safety
/// Each must be null or valid.
#[inline]
unsafe fn open<'a>(
    pool: *mut lp_pool,
    lease: *const lp_lease,
    op: *mut lp_op,
) -> Result<(&'a Core, Lease, NonNull<lp_op>), lp_status> {
    // SAFETY: passed on from the caller.
    unsafe {
        let (core, out) = (pool_in_form(pool, false)?, output(op)?);
        Ok((core, lp_lease::open(lease, core)?, out))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_op_release(
    pool: *mut lp_pool,
    lease: *const lp_lease,
    op: *mut lp_op,
) -> lp_status {
    // SAFETY: the header's contract.
    unsafe {
        if op.is_null() {
            return status::NULL_ARGUMENT;
        }
        let hit = hit::release(pool, false, lease, Core::release_hit);
        if hit != Returned::Done {
            return release_oldest(pool, lease, op, hit);
        }
        (&raw mut (*op).phase).write(ENDED);
    }
    status::OK
}

/// # Safety
/// The contract of `lp_op_release`, and `op` is not null.
#[inline(never)]
unsafe extern "C" fn release_oldest(
    pool: *mut lp_pool,
    lease: *const lp_lease,
    op: *mut lp_op,
    mut hit: Returned,
) -> lp_status {
    // SAFETY: passed on from the caller.
    unsafe {
        if hit == Returned::No {
            hit = hit::release(pool, false, lease, Core::release_oldest_hit);
        }
        if hit != Returned::Done {
            return release_slow(pool, lease, op, hit);
        }
        (&raw mut (*op).phase).write(ENDED);
    }
    status::OK
}

/// # Safety
/// The contract of `lp_op_release`.
#[cold]
#[inline(never)]
unsafe extern "C" fn release_slow(
    pool: *mut lp_pool,
    lease: *const lp_lease,
    op: *mut lp_op,
    hit: Returned,
) -> lp_status {
    // SAFETY: passed on from the caller, and `open` checks that the lease is from this pool.
    guard(|| unsafe {
        if hit == Returned::Unsettled {
            let core = pool_in_form(pool, false)?;
            core.settle();
            return begin(output(op)?, core, |_| Step::Done);
        }
        let (core, lease, out) = open(pool, lease, op)?;
        begin(out, core, |op| core.release(op, lease))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_op_discard(
    pool: *mut lp_pool,
    lease: *const lp_lease,
    op: *mut lp_op,
) -> lp_status {
    // SAFETY: as in `release_slow`.
    guard(|| unsafe {
        let (core, lease, out) = open(pool, lease, op)?;
        begin(out, core, |op| core.discard(op, lease))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_op_chore(pool: *mut lp_pool, op: *mut lp_op) -> lp_status {
    guard(|| {
        let (out, mut op) = (output(op)?, Op::default());
        let chore: Option<(Arc<Core>, Step)> = if pool.is_null() {
            driver::run_chores();
            raw::next_chore(&mut op, false)
        } else {
            // SAFETY: the header's contract.
            let core = unsafe { pool_in_form(pool, false) }?;
            core.next_chore(&mut op).map(|step| (core.share(), step))
        };
        // SAFETY: the header's contract. The chore's slot keeps `lp_pool_free` away.
        Ok(chore.map_or(status::OK, |(core, step)| unsafe { report(out, &core, op, step) }))
    })
}

/// Moves a pending operation on with `next`.
///
/// # Safety
/// `op` must be null or valid, and `next` must give a step of the pool that it is given.
unsafe fn proceed(op: *mut lp_op, next: impl FnOnce(&Core, &mut Op, &lp_op) -> Step) -> lp_status {
    // SAFETY: passed on from the caller. A matching phase shows that `report` wrote all of it.
    guard(|| unsafe {
        let out = output(op)?;
        match (*op).phase {
            PENDING => {}
            TRAILING => {
                (*op).phase = ENDED;
                return Ok((*op).result);
            }
            _ => return Err(status::STALE_LEASE),
        }
        let (core, mut inner) = (pool_in_form((*op).pool, false)?, (*op).op.op.assume_init());
        let step = next(core, &mut inner, &*op);
        report_unless_misuse(out, core, inner, step)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_op_resume(op: *mut lp_op, ok: bool) -> lp_status {
    // SAFETY: the header's contract; the operation was begun on the pool that it names.
    unsafe {
        let made = ok && !op.is_null() && (*op).phase == PENDING && (*op).step == status::DO_CREATE;
        let Ok(hang_up) = (if made { (*op).hang_up.read() } else { Ok(Default::default()) }) else {
            return status::BAD_ARGUMENT;
        };
        proceed(op, |core, inner, op| {
            let reply = match op.step {
                _ if !ok => Reply::Failed,
                status::DO_CREATE | status::DO_ADOPT => {
                    let connection = Connection { descriptor: op.descriptor, hang_up };
                    Reply::Made(
                        op.lease.resource.cast(),
                        (op.descriptor >= 0).then_some(connection),
                    )
                }
                _ => Reply::Done,
            };
            core.resume(inner, reply)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_op_park(op: *mut lp_op, slice_ms: u64) -> lp_status {
    // SAFETY: as in `lp_op_resume`.
    unsafe {
        proceed_at(op, &[status::DO_WAIT], |core, inner| {
            core.park(inner, boundary::limit(slice_ms))
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_op_poll(op: *mut lp_op) -> lp_status {
    // SAFETY: as in `lp_op_resume`.
    unsafe { proceed_at(op, &[status::DO_WAIT], |core, inner| core.poll(inner, None)) }
}

/// [`proceed`], for an operation that must be at one of `steps`.
///
/// # Safety
/// As for [`proceed`].
pub unsafe fn proceed_at(
    op: *mut lp_op,
    steps: &[lp_status],
    next: impl FnOnce(&Core, &mut Op) -> Step,
) -> lp_status {
    // SAFETY: passed on from the caller.
    unsafe {
        if !op.is_null()
            && matches!((*op).phase, PENDING | TRAILING)
            && !steps.contains(&(*op).step)
        {
            return status::BAD_ARGUMENT;
        }
        proceed(op, |core, inner, _| next(core, inner))
    }
}

/// An operation that is pending in the core, and its pool.
///
/// # Safety
/// `op` must be null or valid.
pub unsafe fn pending<'a>(op: *const lp_op) -> Result<(&'a Core, &'a Op), lp_status> {
    output(op.cast_mut())?;
    // SAFETY: passed on from the caller. A matching phase shows that `report` wrote all of it.
    unsafe {
        match (*op).phase {
            PENDING => Ok((pool_in_form((*op).pool, false)?, (*op).op.op.assume_init_ref())),
            _ => Err(status::BAD_ARGUMENT),
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_op_wait_id(op: *const lp_op, id: *mut u64) -> lp_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        output(id)?.write(pending(op)?.1.wait_id().ok_or(status::BAD_ARGUMENT)?);
        Ok(status::OK)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_op_abort(op: *mut lp_op) -> lp_status {
    // SAFETY: as in `lp_op_resume`.
    unsafe {
        if !op.is_null() && (*op).phase == TRAILING {
            (*op).result = status::CANCELLED;
        }
        proceed(op, |core, inner, _| core.abort(inner))
    }
}

#[cfg(test)]
crate::layout::matches_header! {
    lp_op: size, descriptor, pool, lease, outcome, line, file, held_ms, hang_up, phase as opaque
}
