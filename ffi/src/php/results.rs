//! Transaction mode: which last ids, row counts and warnings a task has lost with a connection.

use std::ffi::{CStr, c_char};
use std::ptr;

use lanepool_seam::{Bytes, Link};
use lanepool_sql::Dialect;
use lanepool_sql::effects::{Effects, INSERT};
use lanepool_sql::effects::{
    READS_LAST_ID as LAST_ID, READS_ROW_COUNT as ROW_COUNT, READS_TOTALS as TOTALS,
    READS_WARNINGS as WARNINGS,
};

use super::errors::ErrorKind;
use super::sql::{find, mentions, starts_with};
use crate::sql::dialect_of;

/// A kind of our own. The scanner counts `FOUND_ROWS()` as a row count, but it outlasts one.
const FOUND_ROWS: Effects = 1 << 31;

const THE_LAST_ID: &CStr = c"the last id";

/// `lanepool_results`.
#[repr(C)]
struct Results {
    present: Effects,
    lost: Effects,
    are_wanted: bool,
    are_new: bool,
    has_last_id: bool,
    last_id: u64,
    sqlite_changes: i64,
}

/// `lanepool_reply`.
#[repr(C)]
struct Reply {
    dialect: u32,
    changed_rows: bool,
    has_warnings: bool,
    has_rows: bool,
    is_streaming: bool,
    has_more: bool,
    hides_transaction: bool,
    last_id: u64,
    sqlite_changes: i64,
}

/// Whether the only mention is `LAST_INSERT_ID(x)`, which sets the value, as upserts do.
fn only_sets_last_id(sql: &[u8]) -> bool {
    const NAME: &str = "last_insert_id";
    let mut places = find(sql, NAME);
    let (Some(at), None) = (places.next(), places.next()) else { return false };
    matches!(sql[at + NAME.len()..], [b'(', next, ..] if next.is_ascii_alphanumeric() || next == b'`')
        && !mentions(sql, "identity")
}

/// `sql` is empty where the driver makes the text.
fn kinds_read(dialect: Option<Dialect>, sql: &[u8], flags: Effects) -> Effects {
    let kinds = flags & (LAST_ID | ROW_COUNT | WARNINGS | TOTALS);
    if dialect != Some(Dialect::Mysql) || kinds == 0 || sql.is_empty() {
        return kinds | if kinds & ROW_COUNT != 0 { FOUND_ROWS } else { 0 };
    }
    let set_only = if only_sets_last_id(sql) { LAST_ID } else { 0 };
    kinds & !set_only | if mentions(sql, "found_rows") { FOUND_ROWS } else { 0 }
}

impl Results {
    /// Whether the last id on this connection, if it has one, is the task's.
    fn has_own_last_id(&mut self, reply: &Reply, link: Option<&Link>, kinds: Effects) -> bool {
        match dialect_of(reply.dialect) {
            // PostgreSQL itself refuses to read one that it does not have.
            Some(Dialect::Postgres) => true,
            // MySQL's replies do not say whether a statement has set it. Asking spoils other kinds.
            Some(Dialect::Mysql) if kinds == LAST_ID && self.present & LAST_ID != 0 => {
                self.lost |= ROW_COUNT | FOUND_ROWS | self.present & WARNINGS;
                let has_one = link.is_some_and(Link::has_last_id);
                self.lost &= if has_one { !LAST_ID } else { !0 };
                has_one
            }
            Some(Dialect::Sqlite) => reply.last_id != 0,
            _ => false,
        }
    }

    /// `kinds` now have their right values on this connection, whatever was lost.
    fn replace(&mut self, kinds: Effects) {
        self.present |= kinds;
        self.lost &= !kinds;
    }

    /// The statement has left something that the task may well ask for, if `is_wanted`.
    fn want(&mut self, is_wanted: bool) {
        self.are_wanted |= is_wanted;
        self.are_new |= is_wanted;
    }

    fn note_mysql(&mut self, reply: &Reply, sql: &[u8], flags: Effects, has_failed: bool) {
        let is_warned = has_failed || reply.has_warnings;
        let wrote = reply.changed_rows || flags & INSERT != 0;

        self.replace(ROW_COUNT);
        // Any statement may set `FOUND_ROWS()`, but only a `SELECT` is sure to.
        self.present |= FOUND_ROWS;
        if reply.has_rows && !has_failed && starts_with(sql, "select") {
            self.replace(FOUND_ROWS);
        }
        if is_warned {
            self.replace(WARNINGS);
        } else if reply.changed_rows {
            // MariaDB keeps warnings until a statement uses a table.
            self.lost &= !WARNINGS;
        }
        // Warnings may also be in a reply that is still to come, or in one before the last.
        if reply.is_streaming || reply.has_more || sql.contains(&b';') {
            self.present |= WARNINGS;
        }
        self.present |= if wrote { LAST_ID | TOTALS } else { 0 };
        self.want(is_warned || wrote);
    }

    fn note_sqlite(&mut self, reply: &Reply, flags: Effects) {
        let changes = std::mem::replace(&mut self.sqlite_changes, reply.sqlite_changes);
        if changes != reply.sqlite_changes {
            self.replace(ROW_COUNT);
            self.present |= LAST_ID | TOTALS;
        }
        self.want(changes != reply.sqlite_changes || flags & INSERT != 0);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_results_find_lost(
    results: &mut Results,
    reply: &Reply,
    link: Option<&Link>,
    setup_flags: Effects,
    sql: Bytes,
    flags: Effects,
) -> *const c_char {
    // SAFETY: the header's contract.
    let kinds = kinds_read(dialect_of(reply.dialect), unsafe { sql.as_slice() }, flags);
    let what = match kinds & results.lost {
        0 => return ptr::null(),
        lost if lost & WARNINGS != 0 => c"the list of warnings",
        lost if lost & (ROW_COUNT | FOUND_ROWS) != 0 => c"the row count",
        lost if lost & TOTALS != 0 => c"the session's counter",
        _ if setup_flags & INSERT == 0 && results.has_own_last_id(reply, link, kinds) => {
            return ptr::null();
        }
        _ => THE_LAST_ID,
    };
    what.as_ptr()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_results_note(
    results: &mut Results,
    reply: &Reply,
    sql: Bytes,
    flags: Effects,
    error: ErrorKind,
) -> *const c_char {
    // SAFETY: the header's contract.
    let (sql, has_failed) = (unsafe { sql.as_slice() }, error != ErrorKind::None);
    match dialect_of(reply.dialect) {
        Some(Dialect::Postgres) => {
            // Any statement but `lastInsertId()`'s may call `nextval()` in a function or a default.
            results.present |= if !sql.is_empty() || flags != LAST_ID { LAST_ID } else { 0 };
            results.want(!has_failed && flags & INSERT != 0);
        }
        Some(Dialect::Mysql) if error == ErrorKind::Client => {}
        Some(Dialect::Mysql) => results.note_mysql(reply, sql, flags, has_failed),
        _ => results.note_sqlite(reply, flags),
    }
    let was_lost = error == ErrorKind::NoLastId && flags & results.lost & LAST_ID != 0;
    if was_lost { THE_LAST_ID.as_ptr() } else { ptr::null() }
}

#[unsafe(no_mangle)]
extern "C" fn lanepool_results_leave(results: &mut Results, reply: &Reply) {
    match dialect_of(reply.dialect) {
        // SQLite counts the changes of a statement with `RETURNING` only as that ends.
        Some(Dialect::Sqlite) => results.note_sqlite(reply, 0),
        Some(Dialect::Mysql) if results.present != 0 => {
            (results.has_last_id, results.last_id) = (true, reply.last_id);
        }
        _ => {}
    }
}

#[unsafe(no_mangle)]
extern "C" fn lanepool_results_lose(results: &mut Results) {
    results.lost |= std::mem::take(&mut results.present);
    (results.are_wanted, results.are_new, results.sqlite_changes) = (false, false, 0);
}
