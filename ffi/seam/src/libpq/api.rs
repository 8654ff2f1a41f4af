//! libpq's functions, which are found at run time so that the extension loads without it.

use std::ffi::{c_char, c_int, c_void};
use std::sync::OnceLock;

use crate::elf::{Library, functions};

pub(super) type Handle = *mut c_void;

pub(super) const CONNECTION_OK: c_int = 0;

/// `PQconninfoOption`.
#[repr(C)]
pub(super) struct ConnectionOption {
    pub keyword: *const c_char,
    variable: *const c_char,
    compiled: *const c_char,
    pub value: *const c_char,
    label: *const c_char,
    display: *const c_char,
    display_size: c_int,
}

functions! {
    Functions {
        PQlibVersion: fn() -> c_int;
        PQconnectdb: fn(*const c_char) -> Handle;
        PQconnectStart: fn(*const c_char) -> Handle;
        PQconnectStartParams: fn(*const *const c_char, *const *const c_char, c_int) -> Handle;
        PQreset: fn(Handle);
        PQfinish: fn(Handle);
        PQconninfo: fn(Handle) -> *mut ConnectionOption;
        PQconninfoParse: fn(*const c_char, *mut *mut c_char) -> *mut ConnectionOption;
        PQconninfoFree: fn(*mut ConnectionOption);
        PQstatus: fn(Handle) -> c_int;
        PQsocket: fn(Handle) -> c_int;
        PQbackendPID: fn(Handle) -> c_int;
        PQhost: fn(Handle) -> *const c_char;
        PQport: fn(Handle) -> *const c_char;
        PQpass: fn(Handle) -> *const c_char;
        PQsslInUse: fn(Handle) -> c_int;
        PQgssEncInUse: fn(Handle) -> c_int;
        PQerrorMessage: fn(Handle) -> *mut c_char;
        PQprepare: fn(Handle, *const c_char, *const c_char, c_int, *const u32) -> *mut c_void;
        PQclear: fn(*mut c_void);
        PQgetCancel: fn(Handle) -> *mut c_void;
        PQrequestCancel: fn(Handle) -> c_int;
    }
}

static FUNCTIONS: OnceLock<Functions> = OnceLock::new();

/// Finds the libpq that `driver` uses, unless one has been found. It must be 13 or later.
pub(super) fn load(driver: &Library) -> Option<&'static Functions> {
    // SAFETY: the function takes nothing.
    let is_recent = |found: &Functions| unsafe { (found.PQlibVersion)() } >= 130_000;
    let found = Functions::find(driver).filter(is_recent)?;
    let first = FUNCTIONS.get_or_init(|| Functions::find(driver).expect("it was just found"));
    std::ptr::fn_addr_eq(first.PQconnectdb, found.PQconnectdb).then_some(first)
}

pub(super) fn loaded() -> Option<&'static Functions> {
    FUNCTIONS.get()
}

pub(super) fn pq() -> &'static Functions {
    loaded().expect("libpq is found before a hook is installed")
}
