//! The calling thread's descriptor, for event loops.

use std::ffi::c_int;

use engine::raw;

use crate::boundary::{guard, output};
use crate::status::{self, lp_status};

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_thread_descriptor(descriptor: *mut c_int) -> lp_status {
    guard(|| {
        let out = output(descriptor)?;
        let descriptor = raw::thread_descriptor().map_err(|_| status::SYSTEM_ERROR)?;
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
