//! The SQL scanner, for pools of database connections.

use std::ffi::c_char;
use std::{panic, slice};

use lanepool_sql::Dialect;
use lanepool_sql::effects::UNSURE;

type lp_dialect = u32;

/// In the order of the header's numbers.
const DIALECTS: [Dialect; 3] = [Dialect::Postgres, Dialect::Mysql, Dialect::Sqlite];

pub fn dialect_of(number: lp_dialect) -> Option<Dialect> {
    DIALECTS.get(number as usize).copied()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_sql_scan(dialect: lp_dialect, text: *const c_char, length: usize) -> u32 {
    let Some(dialect) = dialect_of(dialect) else { return UNSURE };
    if text.is_null() || isize::try_from(length).is_err() {
        return UNSURE;
    }
    // SAFETY: the header's contract.
    let text = unsafe { slice::from_raw_parts(text.cast::<u8>(), length) };
    panic::catch_unwind(|| lanepool_sql::scan(dialect, text)).unwrap_or(UNSURE)
}
