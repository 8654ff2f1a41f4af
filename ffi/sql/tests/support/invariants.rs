//! What holds for any bytes at all. Both fuzzers check it.

use lanepool_sql::effects::*;
use lanepool_sql::{Dialect, scan};

const RISKS: Effects =
    SESSION | STICKY | INSERT | READS_LAST_ID | READS_ROW_COUNT | READS_WARNINGS | READS_TOTALS;

pub fn check(text: &[u8]) {
    for (dialect, change) in [
        (Dialect::Postgres, "\n;RESET ALL"),
        (Dialect::Mysql, "\n;LOCK TABLES t READ"),
        (Dialect::Sqlite, "\n;DETACH a"),
    ] {
        let effects = scan(dialect, text);
        let has = |bits| effects & bits != 0;
        let around = |before: &str, after: &str| {
            scan(dialect, &[before.as_bytes(), text, after.as_bytes()].concat())
        };
        let require = |holds: bool, rule: &str| {
            assert!(holds, "{rule}: {dialect:?} gave {effects} for {}", text.escape_ascii());
        };

        require(!has(SETTING | STICKY) || has(SESSION), "a setting is a session change");
        require(!has(ROLLBACK) || has(ENDS_TRANSACTION), "a rollback ends the transaction");
        require(!has(SETTING) || !has(INSERT | STICKY | ENDS_TRANSACTION), "a setting is no more");
        // The comment also keeps the text off the short cut, so this compares the two paths.
        require(around("/* ; ' */ ", "") == effects, "a leading comment changes nothing");
        require(around("", change) & (SESSION | SETTING) == SESSION, "nothing hides a change");
        let second = around("SELECT 1;", "");
        require(second & RISKS == effects & RISKS, "a second statement has the same risks");
        require(second & (SETTING | ENDS_TRANSACTION) == 0, "a SELECT voids the promises");
    }
}
