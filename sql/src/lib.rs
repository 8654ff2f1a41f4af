//! Tells from SQL text what it may do to a pooled connection.

#![no_std]
#![forbid(unsafe_code)]

pub mod effects;

use effects::*;

/// Whose SQL a text is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// PostgreSQL.
    Postgres,
    /// MySQL and MariaDB.
    Mysql,
    /// SQLite.
    Sqlite,
}

/// What `text` may do, by its first word.
pub fn scan(_: Dialect, text: &[u8]) -> Effects {
    let word = text.trim_ascii().split(|b| !b.is_ascii_alphabetic()).next().unwrap_or_default();
    let is = |list: &str| list.split(' ').any(|w| w.as_bytes().eq_ignore_ascii_case(word));
    match () {
        _ if is("select update delete begin create drop savepoint release") => 0,
        _ if is("insert") => INSERT,
        _ if is("set use pragma") => SESSION | SETTING,
        _ if is("commit") => ENDS_TRANSACTION,
        _ if is("rollback") && text.len() == word.len() => ENDS_TRANSACTION | ROLLBACK,
        _ => UNSURE,
    }
}
