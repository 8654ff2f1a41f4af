//! All that the pool itself says to PostgreSQL.

pub(super) const PING: &str = "SELECT 1";

/// This is `DISCARD ALL`, which cannot share a message, less `DISCARD PLANS`, which no borrower
/// could tell. The transaction is explicit so that the last borrower's defaults do not govern it.
/// Only another `setseed` undoes a `setseed`; the divisor is 2^63.
pub(super) fn reset(seed: i64) -> String {
    format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED;CLOSE ALL;SET SESSION AUTHORIZATION DEFAULT;\
         RESET ROLE;RESET ALL;DEALLOCATE ALL;UNLISTEN *;DISCARD TEMP;DISCARD SEQUENCES;\
         SELECT pg_catalog.pg_advisory_unlock_all(),\
         pg_catalog.setseed({seed}/9223372036854775808::float8);COMMIT"
    )
}

/// What libpq's `target_session_attrs` demands of a server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are libpq's")]
pub enum Target {
    ReadWrite,
    ReadOnly,
    Primary,
    Standby,
}

impl Target {
    /// `None` for a value that any server satisfies.
    pub fn new(value: &[u8]) -> Option<Self> {
        match value {
            b"read-write" => Some(Self::ReadWrite),
            b"read-only" => Some(Self::ReadOnly),
            b"primary" => Some(Self::Primary),
            b"standby" => Some(Self::Standby),
            _ => None,
        }
    }

    /// Finds a row if the server is one. libpq judges a server before any init SQL has run, and so
    /// by the setting's default.
    pub(super) fn question(self) -> String {
        let not = if matches!(self, Self::ReadWrite | Self::Primary) { "NOT" } else { "" };
        let or_read_only = match self {
            Self::Primary | Self::Standby => "",
            _ => "OR pg_catalog.current_setting('default_transaction_read_only')::bool",
        };
        format!(
            "BEGIN;SET LOCAL default_transaction_read_only TO DEFAULT;\
             SELECT WHERE {not}(pg_catalog.pg_is_in_recovery() {or_read_only});ROLLBACK"
        )
    }
}
