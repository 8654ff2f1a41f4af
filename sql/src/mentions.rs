//! What counts wherever in a statement it stands: functions, `INTO`, temporary schemas.

use crate::Dialect::{self, *};
use crate::effects::*;
use crate::token::Token::{self, *};

/// A dialect's functions. [`SESSION`] needs a call; the other bits need only the name.
struct Functions {
    list: &'static [(&'static str, Effects)],
    /// For each first letter, a bit for each length in the list. Few other names get past this.
    lengths: [u32; 32],
}

impl Functions {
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

    #[inline]
    fn find(&self, name: &[u8]) -> Effects {
        let Some(&first) = name.first() else { return 0 };
        if self.lengths[usize::from(first) % 32] & (1 << (name.len() % 32)) == 0 {
            return 0;
        }
        self.list.iter().find(|entry| Word(name).is(entry.0)).map_or(0, |entry| entry.1)
    }
}

static POSTGRES: Functions = Functions::new(&[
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

static MYSQL: Functions = Functions::new(&[
    ("currval", READS_LAST_ID),
    ("get_lock", SESSION),
    ("last_insert_id", READS_LAST_ID),
    ("lastval", READS_LAST_ID),
    ("nextval", INSERT),
    ("service_get_read_locks", SESSION),
    ("service_get_write_locks", SESSION),
    ("setval", INSERT),
]);

static SQLITE: Functions =
    Functions::new(&[("last_insert_rowid", READS_LAST_ID), ("load_extension", SESSION)]);

/// Watches a statement's tokens go by.
pub struct Mentions<'a> {
    dialect: Dialect,
    functions: &'static Functions,
    previous: Token<'a>,
    /// What the previous token does if it is called.
    if_called: Effects,
    /// What the next token may complete.
    within: Within,
    pub effects: Effects,
    /// It has MySQL's `:=`.
    pub assigns: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Nothing,
    /// The target of a `SELECT ... INTO`.
    Into,
    /// The arguments of `LAST_INSERT_ID`, which set it.
    LastInsertId,
}

impl<'a> Mentions<'a> {
    pub fn new(dialect: Dialect) -> Self {
        let functions = match dialect {
            Postgres => &POSTGRES,
            Mysql => &MYSQL,
            Sqlite => &SQLITE,
        };
        let within = Within::Nothing;
        Self {
            dialect,
            functions,
            previous: Other,
            if_called: 0,
            within,
            effects: 0,
            assigns: false,
        }
    }

    #[inline]
    pub fn see(&mut self, token: Token<'a>) {
        if self.within != Within::Nothing {
            self.complete(token);
        }
        let if_called = core::mem::take(&mut self.if_called);
        match token {
            Word(name) => {
                self.keyword(token);
                self.name(name);
            }
            Quoted(name) => self.name(name),
            Mark(b'(') if if_called != 0 => {
                self.effects |= if_called;
                if self.previous.is("last_insert_id") {
                    self.within = Within::LastInsertId;
                }
            }
            Mark(b'.') if self.dialect == Sqlite && self.previous.names_any(&["temp"]) => {
                self.effects |= SESSION;
            }
            Assign => self.assigns |= self.dialect == Mysql,
            Placeholder => self.effects |= PLACEHOLDERS,
            _ => {}
        }
        self.previous = token;
    }

    #[inline]
    fn name(&mut self, name: &[u8]) {
        let postgres = self.dialect == Postgres;
        self.if_called = self.functions.find(name);
        if self.if_called != 0 {
            // PostgreSQL reads `(x).f` as `f(x)`.
            let called = postgres && matches!(self.previous, Mark(b'.'));
            self.effects |= self.if_called & if called { !0 } else { !(SESSION | STICKY) };
        }
        if postgres && name.get(..7).is_some_and(|start| Word(start).is("pg_temp")) {
            let numbered = |rest: &[u8]| rest.iter().all(|b| b.is_ascii_digit() || *b == b'_');
            self.effects |= if numbered(&name[7..]) { SESSION } else { 0 };
        }
    }

    #[inline]
    fn keyword(&mut self, word: Token) {
        let previous = self.previous;
        if word.is("into") {
            if self.dialect == Sqlite || previous.is_any(&["insert", "merge"]) {
                self.effects |= INSERT;
            } else {
                self.within = Within::Into;
            }
        } else if self.dialect == Mysql {
            if word.is("sql_calc_found_rows") {
                self.effects |= SESSION;
            } else if word.is("value") && previous.is("next") {
                self.effects |= INSERT;
            } else if word.is("value") && previous.is("previous")
                || word.is("identity") && matches!(previous, Mark(b'@'))
            {
                self.effects |= READS_LAST_ID;
            }
        }
    }

    fn complete(&mut self, token: Token) {
        self.effects |= match (core::mem::replace(&mut self.within, Within::Nothing), self.dialect)
        {
            (Within::Into, Mysql) if matches!(token, Mark(b'@')) => SESSION,
            (Within::Into, Postgres) if token.is_any(&["temp", "temporary", "local", "global"]) => {
                SESSION
            }
            (Within::LastInsertId, _) if !matches!(token, Mark(b')')) => INSERT,
            _ => 0,
        };
    }
}
