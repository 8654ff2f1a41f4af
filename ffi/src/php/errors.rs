//! What a PDO driver's error says about its session.

use std::ffi::{CStr, c_char};

use lanepool_sql::Dialect;

use crate::sql::dialect_of;

/// `lanepool_error_kind`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub enum ErrorKind {
    None,
    Client,
    Server,
    NoLastId,
    Fatal,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_classify_error(
    dialect: u32,
    sqlstate: *const c_char,
    code: i64,
) -> ErrorKind {
    // SAFETY: the header's contract.
    match (dialect_of(dialect), unsafe { CStr::from_ptr(sqlstate) }.to_bytes(), code) {
        // These are PDO's own, and the code beside them is an older error's.
        (_, b"HY093" | b"IM001", _) => ErrorKind::Client,
        // libpq reads on after a fatal error, and so sees the break itself.
        (Some(Dialect::Postgres), b"55000", _) => ErrorKind::NoLastId,
        // Shutdown, killed, idle too long, gone away, and lost during a query.
        (Some(Dialect::Mysql), _, 1053 | 1927 | 4031 | 2006 | 2013) => ErrorKind::Fatal,
        (Some(Dialect::Mysql), _, ..=0 | 2000..3000) => ErrorKind::Client,
        _ => ErrorKind::Server,
    }
}
