//! The cause of a thread's last `LP_SHARING_FAILED`.

use std::cell::RefCell;
use std::ffi::{CString, c_char};

use engine::SharingError;

use crate::status::{self, lp_status};

thread_local!(static CAUSE: RefCell<CString> = RefCell::default());

pub fn failed(cause: &SharingError) -> lp_status {
    // The engine escapes any NUL. Late in a thread's exit there is nowhere to keep it.
    let _ = CAUSE.try_with(|it| it.replace(CString::new(cause.to_string()).unwrap_or_default()));
    status::SHARING_FAILED
}

#[unsafe(no_mangle)]
extern "C" fn lp_sharing_error() -> *const c_char {
    CAUSE.try_with(|cause| cause.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}
