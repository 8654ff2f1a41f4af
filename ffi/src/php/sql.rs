//! Questions about a statement's words that the scanner's bits do not answer.

use lanepool_seam::Bytes;
use lanepool_sql::effects::{SESSION, SETTING};

/// Where `word`, which is in lower case, occurs in any case.
pub fn find<'a>(sql: &'a [u8], word: &'a str) -> impl Iterator<Item = usize> + 'a {
    let parts = sql.windows(word.len()).enumerate();
    parts.filter(|(_, part)| part.eq_ignore_ascii_case(word.as_bytes())).map(|(at, _)| at)
}

pub fn mentions(sql: &[u8], word: &str) -> bool {
    find(sql, word).next().is_some()
}

/// Ignores case and leading space.
pub fn starts_with(sql: &[u8], verb: &str) -> bool {
    let start = sql.trim_ascii_start().get(..verb.len());
    start.is_some_and(|start| start.eq_ignore_ascii_case(verb.as_bytes()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_sql_is_setting(sql: Bytes, flags: u32) -> bool {
    // SAFETY: the header's contract.
    let is_verb = |verb| starts_with(unsafe { sql.as_slice() }, verb);
    flags & SETTING != 0
        || flags & SESSION != 0 && ["set", "use", "pragma"].into_iter().any(is_verb)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_sql_makes_tables(sql: Bytes, flags: u32) -> bool {
    // SAFETY: the header's contract.
    let sql = unsafe { sql.as_slice() };
    flags & (SESSION | SETTING) == SESSION && (mentions(sql, "temp") || mentions(sql, "attach"))
}
