//! The default folder, and the cause of a thread's last `LP_SHARING_FAILED` or `LP_WAIT_CYCLE`.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::os::unix::ffi::OsStringExt;

use engine::{CycleError, SharingError, observe};

use crate::boundary::{guard, output};
use crate::status::{self, lp_status};

thread_local!(static CAUSE: RefCell<CString> = RefCell::default());

fn keep(cause: &dyn Display) {
    // The engine escapes any NUL. Late in a thread's exit there is nowhere to keep it.
    let _ = CAUSE.try_with(|it| it.replace(CString::new(cause.to_string()).unwrap_or_default()));
}

pub fn failed(cause: &SharingError) -> lp_status {
    keep(cause);
    status::SHARING_FAILED
}

pub fn met_cycle(cause: &CycleError) -> lp_status {
    keep(cause);
    status::WAIT_CYCLE
}

#[unsafe(no_mangle)]
extern "C" fn lp_cycle_error() -> *const c_char {
    lp_sharing_error()
}

#[unsafe(no_mangle)]
extern "C" fn lp_sharing_error() -> *const c_char {
    CAUSE.try_with(|cause| cause.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_default_folder(path: *mut c_char, size: usize) -> lp_status {
    guard(|| {
        let out = output(path)?;
        let mut text = observe::folder(None).into_os_string().into_vec();
        text.push(0);
        if text.len() > size {
            return Err(status::BAD_ARGUMENT);
        }
        // SAFETY: the header's contract: `path` has room for `size` bytes.
        unsafe { out.as_ptr().copy_from_nonoverlapping(text.as_ptr().cast(), text.len()) };
        Ok(status::OK)
    })
}
