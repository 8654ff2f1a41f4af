//! What a borrower has done to its session.

use lanepool_sql::effects::{Effects, STICKY};
use lanepool_sql::{Dialect, scan};

/// The longest statement that is scanned. A session that has run a longer one is not reused.
pub(crate) const LONGEST_STATEMENT: usize = 512 << 10;

#[derive(Default)]
pub(crate) struct Usage {
    /// It has sent something.
    pub needs_reset: bool,
    /// It may have done what no reset undoes.
    pub outlasts_reset: bool,
    /// It was refused a write in a way that suggests a failover.
    pub met_read_only: bool,
}

impl Usage {
    pub fn note_statement(&mut self, dialect: Dialect, sql: &[u8], is_whole: bool) -> Effects {
        let effects = if is_whole { scan(dialect, sql) } else { STICKY };
        self.outlasts_reset |= effects & STICKY != 0;
        effects
    }
}
