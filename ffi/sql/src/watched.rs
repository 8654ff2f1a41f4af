//! The names that matter wherever they stand.

use crate::Dialect;
use crate::effects::*;
use crate::token::Token::Word;

static POSTGRES: Watched = Watched::new(&[
    ("into", 0),
    ("pg_settings", 0),
    ("currval", READS_LAST_ID),
    ("dblink_connect", SESSION | STICKY),
    ("dblink_connect_u", SESSION | STICKY),
    ("lastval", READS_LAST_ID),
    ("nextval", INSERT),
    ("pg_advisory_lock", SESSION),
    ("pg_advisory_lock_shared", SESSION),
    ("pg_backup_start", SESSION | STICKY),
    ("pg_replication_origin_session_setup", SESSION | STICKY),
    ("pg_try_advisory_lock", SESSION),
    ("pg_try_advisory_lock_shared", SESSION),
    ("set_config", SESSION),
    ("set_limit", SESSION),
    ("setseed", SESSION),
    ("setval", INSERT),
]);

static MYSQL: Watched = Watched::new(&[
    ("into", 0),
    ("value", 0),
    ("sql_calc_found_rows", 0),
    ("currval", READS_LAST_ID),
    ("found_rows", READS_ROW_COUNT),
    ("get_lock", SESSION),
    ("last_insert_id", READS_LAST_ID),
    ("lastval", READS_LAST_ID | READS_TOTALS),
    // Nothing short of a new session makes MariaDB forget it.
    ("nextval", INSERT | SESSION),
    ("row_count", READS_ROW_COUNT),
    ("service_get_read_locks", SESSION),
    ("service_get_write_locks", SESSION),
    ("setval", INSERT),
]);

static SQLITE: Watched = Watched::new(&[
    ("into", 0),
    ("temp", 0),
    ("changes", READS_ROW_COUNT),
    ("last_insert_rowid", READS_LAST_ID),
    ("load_extension", SESSION),
    ("total_changes", READS_TOTALS),
]);

pub struct Watched {
    /// Functions with their effects. The keywords that `mentions` has rules for are here with none.
    list: &'static [(&'static str, Effects)],
    /// For each first letter, a bit for each length in the list. Few other names get past this.
    lengths: [u32; 32],
}

impl Watched {
    const fn new(list: &'static [(&'static str, Effects)]) -> Self {
        let mut lengths = [0; 32];
        let mut index = 0;
        while index < list.len() {
            let name = list[index].0.as_bytes();
            lengths[name[0] as usize % 32] |= 1 << (name.len() % 32);
            index += 1;
        }
        Self { list, lengths }
    }

    pub fn of(dialect: Dialect) -> &'static Self {
        match dialect {
            Dialect::Postgres => &POSTGRES,
            Dialect::Mysql => &MYSQL,
            Dialect::Sqlite => &SQLITE,
        }
    }

    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<Effects> {
        if self.lengths[usize::from(*name.first()?) % 32] & (1 << (name.len() % 32)) == 0 {
            return None;
        }
        self.list.iter().find(|entry| Word(name).is(entry.0)).map(|entry| entry.1)
    }

    #[inline]
    pub fn has(&self, name: &[u8]) -> bool {
        self.find(name).is_some() || is_temporary_schema(name)
    }
}

/// PostgreSQL's `pg_temp` or `pg_temp_3`.
#[inline]
pub fn is_temporary_schema(name: &[u8]) -> bool {
    name.split_at_checked("pg_temp".len()).is_some_and(|(start, rest)| {
        Word(start).is("pg_temp") && rest.iter().all(|&byte| byte.is_ascii_digit() || byte == b'_')
    })
}
