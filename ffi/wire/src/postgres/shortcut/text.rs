//! What the cache has to know of a statement's text. Any word counts, even in a string or a
//! comment, which can only make the cache do less.

use crate::words::{is_any, verb, words};

#[derive(Clone, Copy, Default)]
pub(super) struct Traits {
    /// It is a query or changes rows, and means the same at any time.
    pub may_be_cached: bool,
    /// These three add to what its tag will say: `CREATE TABLE AS` has the tag of a query.
    pub may_change_schema: bool,
    pub may_change_settings: bool,
    pub may_be_temporary: bool,
}

const CACHED_VERBS: &[&str] =
    &["select", "insert", "update", "delete", "with", "values", "merge", "table"];
const SCHEMA_VERBS: &[&str] = &["alter", "create", "drop"];

impl Traits {
    /// All that matters to other sessions' caches.
    pub fn without_cache(text: &[u8]) -> Self {
        let may_change_schema = verb(text).is_some_and(|verb| is_any(verb, SCHEMA_VERBS));
        Self { may_change_schema, ..Self::default() }
    }

    pub fn new(text: &[u8]) -> Self {
        let mut traits = Self::without_cache(text);
        traits.may_be_cached = verb(text).is_some_and(|verb| is_any(verb, CACHED_VERBS));
        let mut previous: &[u8] = &[];
        for (word, next) in words(text).filter(|(word, _)| !word.is_empty()) {
            // The server turns such a literal into a time as it prepares the statement.
            if is_any(word, &["now", "today", "tomorrow", "yesterday"]) && next != b'(' {
                traits.may_be_cached = false;
            }
            traits.may_change_settings |= is_any(word, &["set_config", "pg_settings"]);
            traits.may_be_temporary |= is_any(word, &["pg_temp"])
                || is_any(word, &["temp", "temporary"])
                    && is_any(previous, &["create", "replace", "into", "local", "global"]);
            previous = word;
        }
        traits.may_be_cached &= !traits.may_be_temporary;
        traits
    }
}
