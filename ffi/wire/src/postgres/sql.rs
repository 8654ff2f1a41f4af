//! All that the pool itself says to PostgreSQL.

pub(super) const PING: &str = "SELECT 1";

/// How often, in ms, a server that is running a statement looks whether its client is still there.
const CLIENT_CHECK_INTERVAL: u32 = 1000;

/// Finds a row if it has made the setting. It leaves one that somebody has chosen, even 0. Behind a
/// proxy, which gives its clients other pids, the session is not the pool's to set up.
pub(super) fn begin_client_check(pid: i32) -> String {
    format!(
        "SELECT pg_catalog.set_config(name,'{CLIENT_CHECK_INTERVAL}',false)\
         FROM pg_catalog.pg_settings WHERE name='client_connection_check_interval' \
         AND source='default' AND pg_catalog.pg_backend_pid()='{pid}'"
    )
}

/// This is `DISCARD ALL`, which cannot share a message, less `DISCARD PLANS`, which no borrower
/// could tell. The transaction is explicit so that the last borrower's defaults do not govern it.
/// Only another `setseed` undoes a `setseed`. Its argument is a literal, since the server takes
/// a fifth of the reset's time to resolve an operator.
///
/// A reset that keeps the cache's statements fails if SQL has prepared another, which only a
/// function can have done unseen: the text of that statement is no integer. That test comes last,
/// because the locks have to go even then.
pub(super) fn reset(seed: i64, keeps_statements: bool, checks_client: bool) -> String {
    let check = match checks_client {
        true => format!("SET client_connection_check_interval={CLIENT_CHECK_INTERVAL};"),
        false => String::new(),
    };
    let end = match keeps_statements {
        true => {
            "COMMIT;SELECT statement::int FROM pg_catalog.pg_prepared_statement()WHERE from_sql"
        }
        false => "DEALLOCATE ALL;COMMIT",
    };
    format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED;CLOSE ALL;SET SESSION AUTHORIZATION DEFAULT;\
         RESET ROLE;RESET ALL;{check}UNLISTEN *;DISCARD TEMP;DISCARD SEQUENCES;\
         SELECT pg_catalog.pg_advisory_unlock_all(),pg_catalog.setseed('{seed}e-19');{end}"
    )
}

/// What decides the meaning of a statement's text, besides the parameters that the server reports.
pub(super) const CONTEXT: &str = "SELECT current_user,pg_catalog.current_setting('search_path'),\
    pg_catalog.current_setting('array_nulls',true),\
    pg_catalog.current_setting('backslash_quote',true),\
    pg_catalog.current_setting('lc_monetary',true),\
    pg_catalog.current_setting('timezone_abbreviations',true),\
    pg_catalog.current_setting('transform_null_equals',true),\
    pg_catalog.current_setting('xmloption',true)";

/// Like `DEALLOCATE`, it gives a transaction its snapshot, and fails in one that has failed.
pub(super) const TAKE_SNAPSHOT: &str = "SELECT WHERE false";

/// These keep a transaction from failing with a cached statement that is out of date.
pub(super) const SAVEPOINT: &str = "SAVEPOINT lanepool_cache";
pub(super) const RELEASE: &str = "RELEASE lanepool_cache";
pub(super) const RESCUE: &str = "ROLLBACK TO lanepool_cache;RELEASE lanepool_cache";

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
