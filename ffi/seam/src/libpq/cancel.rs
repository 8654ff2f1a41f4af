//! What PHP's drivers call in place of libpq's functions that cancel. A handle that is not
//! ours passes straight through.

use std::ffi::{CStr, c_int, c_void};
use std::ptr;

use super::api::{Handle, pq};
use crate::{Link, descriptors};

pub(super) const HOOKS: [(&CStr, *const ()); 2] =
    [(c"PQgetCancel", get_cancel as _), (c"PQrequestCancel", request_cancel as _)];

/// # Safety
/// `handle` must be null or libpq's, and the link must be used only while its socket stays open.
pub(super) unsafe fn link_of<'a>(handle: Handle) -> Option<&'a Link> {
    // SAFETY: passed on from the caller.
    unsafe { descriptors::find((pq().PQsocket)(handle)) }
}

/// A handle that has lost its session, as a fork child's has, must not cancel the next borrower's
/// query.
unsafe fn may_cancel(handle: Handle) -> bool {
    // SAFETY: passed on from the caller.
    unsafe { link_of(handle) }.is_none_or(Link::may_cancel)
}

unsafe extern "C" fn get_cancel(handle: Handle) -> *mut c_void {
    // SAFETY: the caller gives a handle.
    unsafe { if may_cancel(handle) { (pq().PQgetCancel)(handle) } else { ptr::null_mut() } }
}

unsafe extern "C" fn request_cancel(handle: Handle) -> c_int {
    // SAFETY: the caller gives a handle.
    unsafe { if may_cancel(handle) { (pq().PQrequestCancel)(handle) } else { 0 } }
}
