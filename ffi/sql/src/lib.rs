//! Tells from SQL text what it may do to a pooled connection.
//!
//! This is no parser. It finds the statements, and judges each by its first words and by the names
//! that it mentions. It takes linear time, allocates nothing, and errs towards pinning.
//!
//! ```
//! use lanepool_sql::{Dialect, effects::SESSION, scan};
//!
//! assert_eq!(scan(Dialect::Postgres, b"UPDATE t SET a = '; SET b = 1'"), 0);
//! assert_eq!(scan(Dialect::Postgres, b"SELECT pg_advisory_lock(1)"), SESSION);
//! ```

#![no_std]
#![forbid(unsafe_code)]

pub mod effects;
mod lexer;
mod mentions;
mod modes;
mod plain;
mod reading;
mod settings;
mod statement;
mod token;
mod verbs;
mod watched;

use effects::Effects;
use reading::Reading;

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

/// What `text` may do, in any mode that the server may be in.
pub fn scan(dialect: Dialect, text: &[u8]) -> Effects {
    plain::scan(dialect, text).unwrap_or_else(|| scan_fully(dialect, text))
}

fn scan_fully(dialect: Dialect, text: &[u8]) -> Effects {
    let mut all = Reading::of(dialect, text, modes::USUAL);
    // One bit for each combination of modes. A reading can show that a further mode matters.
    let mut tried: u32 = 1 << modes::USUAL;
    while all.doubts != 0 {
        let untried = |&modes: &u8| modes & !all.doubts == 0 && tried & (1 << modes) == 0;
        let Some(modes) = (0..=modes::ALL).find(untried) else { break };
        tried |= 1 << modes;
        all.merge(&Reading::of(dialect, text, modes));
    }
    // The clients of these two cut the text at a NUL.
    if dialect != Dialect::Mysql && text.contains(&0) {
        all.give_up();
    }
    all.verdict()
}
