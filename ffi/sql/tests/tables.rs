//! Each dialect's table of cases.

#[path = "support/cases.rs"]
mod cases;
#[path = "support/invariants.rs"]
mod invariants;

use lanepool_sql::{Dialect, scan};

fn check(dialect: Dialect) {
    let cases = cases::of(dialect);
    assert!(!cases.is_empty());
    cases.iter().for_each(|case| invariants::check(&case.0));
    let wrong: Vec<_> = cases
        .iter()
        .map(|(text, wanted)| (text.escape_ascii(), scan(dialect, text), *wanted))
        .filter(|(_, found, wanted)| found != wanted)
        .map(|(text, found, wanted)| format!("{found}, not {wanted}: {text}"))
        .collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn postgres() {
    check(Dialect::Postgres);
}

#[test]
fn mysql() {
    check(Dialect::Mysql);
}

#[test]
fn sqlite() {
    check(Dialect::Sqlite);
}
