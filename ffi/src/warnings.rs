//! The handler of the process's warnings.

use std::ffi::{CString, c_char};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

use crate::boundary::guard;
use crate::status::{self, lp_status};

type Handler = unsafe extern "C" fn(line: *const c_char);

/// Release and Acquire: the handler sees what was set up for it beforehand.
static HANDLER: AtomicPtr<()> = AtomicPtr::new(std::ptr::null_mut());

fn forward(line: &str) {
    // SAFETY: a `Handler` was stored before this function was installed, and the header's contract
    // lets any thread call it.
    unsafe {
        let handler = std::mem::transmute::<*mut (), Handler>(HANDLER.load(Acquire));
        handler(CString::new(line).unwrap_or_default().as_ptr());
    }
}

#[unsafe(no_mangle)]
extern "C" fn lp_on_warning(handler: Option<Handler>) -> lp_status {
    guard(|| {
        HANDLER.store(handler.ok_or(status::NULL_ARGUMENT)? as *mut (), Release);
        engine::on_warning(forward);
        Ok(status::OK)
    })
}
