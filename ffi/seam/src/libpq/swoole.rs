//! Swoole can bring its own copy of pdo_pgsql, which calls functions of Swoole's in place of those
//! of libpq's that wait. They watch the socket themselves, and so would neither see a reply that
//! the wire holds nor suspend as the pool does. For a handle of ours, libpq's own are called again.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::mem::transmute;
use std::sync::OnceLock;

use super::api::{self, Handle};
use super::cancel::link_of;
use crate::elf::Library;

type Connect = unsafe extern "C" fn(*const c_char) -> Handle;
type Text = *const c_char;

/// One of Swoole's functions, and libpq's that it stands for. They have the same signature.
struct Twins {
    swoole: &'static CStr,
    libpq: &'static CStr,
    hook: *const (),
    addresses: &'static OnceLock<[usize; 2]>,
}

macro_rules! twins {
    ($swoole:literal, $libpq:literal, $($argument:ident: $type:ty),*) => {{
        static ADDRESSES: OnceLock<[usize; 2]> = OnceLock::new();
        unsafe extern "C" fn hook(handle: Handle, $($argument: $type),*) -> *mut c_void {
            type Function = unsafe extern "C" fn(Handle, $($type),*) -> *mut c_void;
            let [swoole, libpq] = *ADDRESSES.get().expect("they are found before the hook is used");
            // SAFETY: the arguments are the driver's, and both functions have this signature.
            unsafe {
                let chosen = if link_of(handle).is_some() { libpq } else { swoole };
                let function = std::ptr::with_exposed_provenance::<()>(chosen);
                transmute::<*const (), Function>(function)(handle, $($argument),*)
            }
        }
        Twins { swoole: $swoole, libpq: $libpq, hook: hook as _, addresses: &ADDRESSES }
    }};
}

fn all_twins() -> [Twins; 5] {
    [
        twins!(c"swoole_pgsql_exec", c"PQexec", sql: Text),
        twins!(c"swoole_pgsql_close_prepared", c"PQclosePrepared", name: Text),
        twins!(c"swoole_pgsql_prepare", c"PQprepare",
            name: Text, sql: Text, count: c_int, types: *const c_uint),
        twins!(c"swoole_pgsql_exec_prepared", c"PQexecPrepared",
            name: Text, count: c_int, values: *const Text, lengths: *const c_int,
            formats: *const c_int, format: c_int),
        twins!(c"swoole_pgsql_exec_params", c"PQexecParams",
            sql: Text, count: c_int, types: *const c_uint, values: *const Text,
            lengths: *const c_int, formats: *const c_int, format: c_int),
    ]
}

/// # Safety
/// As for [`Library::replace`].
unsafe fn install(swoole: &Library, connect: Connect, real: *mut Connect) -> Option<()> {
    const CONNECT: &CStr = c"swoole_pgsql_connectdb";

    // A library that binds its own functions at link time has no such import.
    swoole.imports(CONNECT).then_some(())?;
    api::load(swoole)?;
    for twins in all_twins().iter().filter(|it| swoole.imports(it.swoole)) {
        let found = [swoole.symbol(twins.swoole)?, swoole.symbol(twins.libpq)?];
        twins.addresses.get_or_init(|| found.map(<*mut c_void>::expose_provenance));
        // SAFETY: passed on from the caller, and the hook has the import's signature.
        unsafe { swoole.replace(&[(twins.swoole, twins.hook)]) }?;
    }
    // SAFETY: likewise, and that function has the signature of `PQconnectdb`.
    unsafe {
        real.write(transmute::<*mut c_void, Connect>(swoole.symbol(CONNECT)?));
        swoole.replace(&[(CONNECT, connect as _)])
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_pq_install_in_swoole(
    module: *const c_void,
    connect: Connect,
    real: *mut Connect,
) -> bool {
    // SAFETY: the header's contract.
    Library::at(module).and_then(|swoole| unsafe { install(&swoole, connect, real) }).is_some()
}
