//! The step form: going on with an operation that is pending.

use engine::raw::{Connection, Core, Form, Op, Reply, Step};

use crate::boundary::{self, guard, output, pool_in_form};
use crate::op::{ENDED, PENDING, TRAILING, lp_op, report_unless_misuse};
use crate::status::{self, lp_status};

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
        let (core, mut inner) = (pool_in_form((*op).pool, Form::Steps)?, (*op).op.op.assume_init());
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
unsafe extern "C" fn lp_op_server_full(op: *mut lp_op) -> lp_status {
    // SAFETY: as in `lp_op_resume`.
    unsafe {
        proceed_at(op, &[status::DO_CREATE], |core, inner| core.resume(inner, Reply::ServerFull))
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
            PENDING => Ok((pool_in_form((*op).pool, Form::Steps)?, (*op).op.op.assume_init_ref())),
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
