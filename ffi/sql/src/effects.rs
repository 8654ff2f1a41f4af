//! What a text may do. The numbers are the C header's, and never change.

/// A set of the bits in this module.
pub type Effects = u32;

/// May leave state in the session beyond its transaction.
pub const SESSION: Effects = 1;
/// Every statement is a setting that is safe to replay on another connection. Implies [`SESSION`].
pub const SETTING: Effects = 2;
/// The server's reset would not undo it all. Implies [`SESSION`].
pub const STICKY: Effects = 4;
/// May advance a sequence or make a row id.
pub const INSERT: Effects = 8;
/// Mentions a function that reads the session's last id.
pub const READS_LAST_ID: Effects = 16;
/// Is one statement, which commits or rolls back and starts no new transaction.
pub const ENDS_TRANSACTION: Effects = 32;
/// With [`ENDS_TRANSACTION`]: it rolls back.
pub const ROLLBACK: Effects = 64;
/// Has a `?` or a `:name` outside strings and comments.
pub const PLACEHOLDERS: Effects = 128;
/// Reads how many rows the session's last statement changed or found.
pub const READS_ROW_COUNT: Effects = 256;
/// Reads the warnings or errors of the session's last statement.
pub const READS_WARNINGS: Effects = 512;
/// Reads what any earlier statement of the session may have changed: SQLite's total of changes, or
/// the last value of a MariaDB sequence.
pub const READS_TOTALS: Effects = 1024;

/// The answer for a text that cannot be read.
pub const UNSURE: Effects = SESSION | INSERT;
