//! What a statement does, by its first words.

use crate::Dialect::*;
use crate::effects::*;
use crate::settings;
use crate::statement::Statement;
use crate::token::Token;

pub fn judge(verb: Token, rest: &mut Statement) -> Effects {
    match (verb.lower_case(&mut [0; 10]), rest.dialect()) {
        (b"show", Mysql) => show(rest),
        // GET DIAGNOSTICS is the only such statement, and it assigns to variables.
        (b"get", Mysql) => UNSURE | READS_ROW_COUNT | READS_WARNINGS,

        (b"select" | b"update" | b"delete" | b"with" | b"values", _)
        | (b"alter" | b"drop" | b"savepoint" | b"release", _)
        | (b"table" | b"truncate" | b"grant" | b"revoke", Postgres | Mysql)
        | (b"begin" | b"vacuum" | b"reindex", Postgres | Sqlite)
        | (b"analyze" | b"analyse", Postgres)
        | (b"checkpoint" | b"cluster" | b"comment" | b"import", Postgres)
        | (b"lock" | b"notify" | b"reassign" | b"refresh" | b"security", Postgres)
        | (b"fetch" | b"move" | b"close" | b"show", Postgres)
        | (b"check" | b"checksum" | b"optimize" | b"rename" | b"repair", Mysql)
        | (b"help" | b"kill" | b"unlock", Mysql) => 0,

        (b"insert", _) | (b"replace", Mysql | Sqlite) => INSERT,
        (b"merge" | b"copy" | b"execute", Postgres) => INSERT,

        (b"prepare" | b"deallocate" | b"reset", Postgres | Mysql)
        | (b"discard" | b"unlisten", Postgres)
        | (b"lock" | b"handler" | b"xa", Mysql)
        | (b"attach" | b"detach", Sqlite) => SESSION,
        (b"listen" | b"load", Postgres) => SESSION | STICKY,

        (b"set", Postgres) => settings::postgres_set(rest),
        (b"set", Mysql) => settings::mysql_set(rest),
        (b"use", Mysql) => SESSION | SETTING,
        (b"pragma", Sqlite) => settings::pragma(rest),

        (b"commit", _) | (b"end", Postgres | Sqlite) => end_transaction(ENDS_TRANSACTION, rest),
        (b"rollback", _) | (b"abort", Postgres) => {
            end_transaction(ENDS_TRANSACTION | ROLLBACK, rest)
        }
        // Not MariaDB's BEGIN NOT ATOMIC, which is a program.
        (b"begin", Mysql) if rest.all(|token| token.is("work")) => 0,
        (b"start", Postgres | Mysql) if rest.token().is("transaction") => 0,

        (b"create", _) => create(rest),
        (b"explain", _) | (b"analyze" | b"describe" | b"desc", Mysql) => explain(rest),
        // It makes a table of statistics in the schema that it is given.
        (b"analyze", Sqlite) => session_if(rest.any(|token| token.names_any(&["temp"]))),
        (b"declare", Postgres) => declare(rest),
        (b"flush", Mysql) => session_if(rest.any(|token| token.is_any(&["lock", "export"]))),
        (b"do", Postgres) => UNSURE | if rest.any(is_sticky_code) { STICKY } else { 0 },
        _ => UNSURE,
    }
}

fn session_if(condition: bool) -> Effects {
    if condition { SESSION } else { 0 }
}

fn show(rest: &mut Statement) -> Effects {
    // The subject may follow a `COUNT(*)`.
    let subject = rest.find(|token| !token.is("count") && !matches!(token, Token::Mark(_)));
    if subject.is_some_and(|it| it.is_any(&["warnings", "errors"])) { READS_WARNINGS } else { 0 }
}

fn create(rest: &mut Statement) -> Effects {
    let kind = rest.find(|token| !token.is_any(&["or", "replace", "global", "local"]));
    session_if(kind.is_some_and(|kind| kind.is_any(&["temp", "temporary"])))
}

fn declare(rest: &mut Statement) -> Effects {
    let mut options = rest.take_while(|token| !token.is("for"));
    session_if(options.any(|token| token.is("with")))
}

/// With ANALYZE the explained statement runs, and SQLite runs some pragmas as it compiles them.
fn explain(rest: &mut Statement) -> Effects {
    // None of these leads back here.
    const VERBS: &[&str] = &[
        "select", "with", "values", "update", "delete", "insert", "replace", "merge", "create",
        "declare", "execute", "pragma",
    ];
    rest.find(|token| token.is_any(VERBS)).map_or(0, |verb| judge(verb, rest) & !SETTING)
}

fn end_transaction(mut effects: Effects, rest: &mut Statement) -> Effects {
    let mut negated = false;
    for token in rest {
        if token.is("release") && !negated {
            // MySQL hangs up afterwards.
            effects |= SESSION;
        } else if !negated && !token.is_any(&["work", "transaction", "and", "no"]) {
            return 0;
        }
        negated = token.is("no");
    }
    effects
}

fn is_sticky_code(token: Token) -> bool {
    let Token::Text(code) = token else { return false };
    code.split(|byte| !byte.is_ascii_alphanumeric())
        .any(|word| Token::Word(word).is_any(&["listen", "load", "dblink"]))
}
