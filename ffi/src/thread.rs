//! What event loops need: the calling thread's descriptor, and looks at its waits.

use std::ffi::c_int;

use engine::raw::{self, Core};

use crate::boundary::{guard, input, lp_pool, output};
use crate::status::{self, lp_status};

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_thread_descriptor(descriptor: *mut c_int) -> lp_status {
    guard(|| {
        let out = output(descriptor)?;
        let descriptor = raw::thread_descriptor().map_err(|cause| {
            // The engine makes its system calls without libc, so they leave `errno` alone.
            errno::set_errno(errno::Errno(cause.raw_os_error().unwrap_or_default()));
            status::SYSTEM_ERROR
        })?;
        // SAFETY: the header's contract.
        unsafe { out.write(descriptor) };
        Ok(status::OK)
    })
}

#[unsafe(no_mangle)]
extern "C" fn lp_thread_rearm() {
    guard(|| {
        raw::rearm();
        Ok(status::OK)
    });
}

/// # Safety
/// `pool` must be null or a live handle.
unsafe fn ask(pool: *const lp_pool, otherwise: bool, question: impl FnOnce(&Core) -> bool) -> bool {
    let mut answer = otherwise;
    guard(|| {
        // SAFETY: passed on from the caller.
        answer = question(unsafe { input(pool) }?);
        Ok(status::OK)
    });
    answer
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_wait_is_due(pool: *mut lp_pool, id: u64) -> bool {
    // SAFETY: the header's contract.
    unsafe { ask(pool, true, |core| core.is_due(id)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_pool_depends_on_others(pool: *mut lp_pool) -> bool {
    // SAFETY: the header's contract.
    unsafe { ask(pool, false, Core::depends_on_others) }
}
