//! Status codes. The numbers are the header's, and never change.

use std::ffi::{CStr, c_char};

use engine::raw::{self, AcquireError, Core};

pub type lp_status = i32;

macro_rules! statuses {
    ($($name:ident = $number:literal, $message:literal;)*) => {
        $(pub const $name: lp_status = $number;)*

        #[test]
        fn the_numbers_are_the_headers() {
            $(assert_eq!(
                crate::layout::recorded(concat!("constant LP_", stringify!($name), " = ")),
                [$name.to_string()]
            );)*
        }

        fn message(status: lp_status) -> &'static CStr {
            match status {
                $($name => $message,)*
                _ => c"unknown status",
            }
        }
    };
}

statuses! {
    OK = 0, c"success";
    SATURATED = 1, c"the pool has no free capacity";
    TIMEOUT = 2, c"timed out waiting for the pool";
    CLOSED = 3, c"the pool is closed";
    CREATE_FAILED = 4, c"the resource could not be made";
    DEADLOCK = 5, c"this thread holds every slot, so it would wait for ever";
    TOO_MANY_WAITERS = 6, c"too many callers are waiting for the pool";
    CANCELLED = 7, c"the operation was aborted";
    UNAVAILABLE = 8, c"the pool's circuit breaker is open";
    SYSTEM_ERROR = 9, c"a system call failed; errno says why";
    SHARING_FAILED = 10, c"the pool cannot reach its budget; lp_sharing_error says why";
    NO_SUCH_ROUTE = 11, c"the request is for none of lanepool's routes";
    WAIT_CYCLE = 12, c"the wait was part of a cycle; lp_cycle_error names the pools";
    NULL_ARGUMENT = 30, c"a required argument is NULL";
    BAD_ARGUMENT = 31, c"an argument is out of range; for a config, lp_config_check names the cause";
    STALE_LEASE = 32, c"the lease or operation has already ended";
    FOREIGN_LEASE = 33, c"the lease is not from this pool";
    WRONG_THREAD = 34, c"the lease or operation is pinned to another thread";
    BUSY = 35, c"the pool is still in use";
    WRONG_FORM = 36, c"a callback-form call on a step-form pool, or the reverse";
    INTERNAL = 37, c"an internal error in lanepool";
    DO_CREATE = 100, c"next step: make a resource";
    DO_DESTROY = 101, c"next step: destroy the resource";
    DO_WAIT = 102, c"next step: wait";
    DO_CHORES = 103, c"next step: do this thread's chores";
    DO_VALIDATE = 104, c"next step: validate the resource";
    DO_RESET = 105, c"next step: reset the resource";
    DO_CHECK = 106, c"next step: check the resource's health";
    DO_REPORT = 107, c"next step: report the outcome to the strategy";
    DO_ASK_RECOVER = 108, c"next step: ask the strategy whether to recover";
    DO_REPORT_LEAK = 109, c"next step: report a lease that is held too long";
    DO_PACK = 110, c"next step: say whether the connection may move";
    DO_ADOPT = 111, c"next step: make a resource for a connection that has arrived";
}

/// As [`of`], for an acquire: it also keeps the cause of a [`SHARING_FAILED`] or a [`WAIT_CYCLE`].
pub fn of_acquire(core: &Core, error: AcquireError) -> lp_status {
    match error {
        AcquireError::SharingFailed => crate::sharing::failed(&core.sharing_error()),
        AcquireError::Cycle => crate::sharing::met_cycle(&raw::cycle_error(core)),
        _ => of(error),
    }
}

pub fn of(error: AcquireError) -> lp_status {
    match error {
        AcquireError::Saturated => SATURATED,
        AcquireError::Timeout => TIMEOUT,
        AcquireError::Closed => CLOSED,
        AcquireError::CreateFailed => CREATE_FAILED,
        AcquireError::Deadlock => DEADLOCK,
        AcquireError::Cycle => WAIT_CYCLE,
        AcquireError::TooManyWaiters => TOO_MANY_WAITERS,
        AcquireError::Unavailable => UNAVAILABLE,
        AcquireError::SharingFailed => SHARING_FAILED,
        AcquireError::Cancelled => CANCELLED,
        AcquireError::Stale => STALE_LEASE,
        AcquireError::WrongThread => WRONG_THREAD,
    }
}

#[unsafe(no_mangle)]
extern "C" fn lp_status_message(status: lp_status) -> *const c_char {
    message(status).as_ptr()
}
