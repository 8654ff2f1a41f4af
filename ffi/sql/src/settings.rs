//! `SET` and `PRAGMA`: which outlast the transaction, and which can be replayed.

use crate::effects::*;
use crate::statement::Statement;
use crate::token::Token::{self, *};

const REPLAYABLE: Effects = SESSION | SETTING;

pub fn postgres_set(rest: &mut Statement) -> Effects {
    let first = rest.token();
    // `local.x` is a custom setting.
    if matches!(rest.token(), Mark(b'.')) {
        REPLAYABLE
    } else if first.is_any(&["local", "transaction", "constraints"])
        || first.is_any(&["transaction_isolation", "transaction_read_only"])
    {
        0
    } else {
        REPLAYABLE
    }
}

/// Scopes and variables that are not the session's, or that one use consumes.
const NOT_REPLAYABLE: &[&str] =
    &["global", "persist", "persist_only", "insert_id", "gtid_next", "rand_seed1", "rand_seed2"];
/// After a bare `@@`, these hold for the next transaction only.
const NEXT_TRANSACTION: &[&str] =
    &["transaction_isolation", "transaction_read_only", "tx_isolation", "tx_read_only"];
/// What may stand before a `(` in a value that is the same on every connection.
const PURE: &[&str] = &["concat", "concat_ws", "replace", "if", "ifnull", "coalesce", "select"];

pub fn mysql_set(rest: &mut Statement) -> Effects {
    let first = rest.token();
    if first.is("statement") {
        return UNSURE;
    }
    if first.is_any(&["transaction", "password", "default", "resource"]) {
        return SESSION;
    }
    let (mut previous, mut in_value, mut depth) = (Other, false, 0usize);
    let mut effects = REPLAYABLE;
    for token in core::iter::once(first).chain(rest) {
        match token {
            Mark(b'(') => {
                if matches!(previous, Word(_) | Quoted(_)) && !previous.is_any(PURE) {
                    effects = SESSION;
                }
                depth += 1;
            }
            Mark(b')') => depth = depth.saturating_sub(1),
            Mark(b',') if depth == 0 => in_value = false,
            Mark(b'=') | Assign => in_value = true,
            // MariaDB's profiler goes on after a reset, and lists the text of earlier statements.
            _ if !in_value && token.names_any(&["profiling"]) => return SESSION | STICKY,
            _ if in_value && token.is("from") => effects = SESSION,
            _ if !in_value && is_one_off(previous, token) => effects = SESSION,
            _ => {}
        }
        previous = token;
    }
    effects
}

fn is_one_off(previous: Token, target: Token) -> bool {
    target.names_any(NOT_REPLAYABLE)
        || matches!(previous, Mark(b'@')) && target.names_any(NEXT_TRANSACTION)
}

/// Pragmas whose argument says what to read or to do, or is stored in the file.
#[rustfmt::skip]
const STATELESS_PRAGMAS: &[&str] = &[
    "application_id", "foreign_key_check", "foreign_key_list", "incremental_vacuum", "index_info",
    "index_list", "index_xinfo", "integrity_check", "optimize", "quick_check", "schema_version",
    "table_info", "table_list", "table_xinfo", "user_version", "wal_checkpoint",
];

#[rustfmt::skip]
const SETTING_PRAGMAS: &[&str] = &[
    "analysis_limit", "auto_vacuum", "automatic_index", "busy_timeout", "cache_size", "cache_spill",
    "case_sensitive_like", "cell_size_check", "checkpoint_fullfsync", "count_changes", "encoding",
    "foreign_keys", "full_column_names", "fullfsync", "hard_heap_limit", "ignore_check_constraints",
    "journal_mode", "journal_size_limit", "key", "legacy_alter_table", "locking_mode",
    "max_page_count", "mmap_size", "page_size", "query_only", "read_uncommitted",
    "recursive_triggers", "reverse_unordered_selects", "secure_delete", "short_column_names",
    "soft_heap_limit", "synchronous", "temp_store", "threads", "trusted_schema",
    "wal_autocheckpoint", "writable_schema",
];

pub fn pragma(rest: &mut Statement) -> Effects {
    let (mut name, mut after) = (rest.token(), rest.next());
    if matches!(after, Some(Mark(b'.'))) {
        (name, after) = (rest.token(), rest.next());
    }
    if after.is_none() || name.names_any(STATELESS_PRAGMAS) {
        0
    } else if name.names_any(SETTING_PRAGMAS) {
        REPLAYABLE
    } else {
        SESSION
    }
}
