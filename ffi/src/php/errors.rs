//! What a PDO driver's error says about its session.

use std::ffi::{CStr, c_char};

use lanepool_seam::Bytes;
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

/// What PostgreSQL's errors with SQLSTATE 53300 have in them, in English. pdo_pgsql gives every
/// failed login the SQLSTATE 08006, so a script's own PDO has nothing else to go by.
const POSTGRES_IS_FULL: [&str; 3] = [
    "sorry, too many clients already",
    "too many connections for ",
    "remaining connection slots are reserved",
];

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_error_means_full_server(
    code: i64,
    sqlstate: Bytes,
    message: Bytes,
) -> bool {
    // SAFETY: the header's contract.
    let (sqlstate, message) =
        unsafe { (sqlstate.as_slice(), String::from_utf8_lossy(message.as_slice())) };
    match code {
        // The extension gives this code to a login that it has lost, or has given up on.
        1040 if message.contains("Lanepool: the server ") => false,
        // MySQL's `max_connections` and `max_user_connections`, and a SQLSTATE as a number.
        1040 | 1203 | 53300 => true,
        // An account's limits. The others are by the hour, and no returning connection helps there.
        1226 => message.contains("max_user_connections"),
        // libpq's `PGRES_FATAL_ERROR`.
        7 => POSTGRES_IS_FULL.iter().any(|it| message.contains(it)),
        _ => sqlstate == b"53300",
    }
}
