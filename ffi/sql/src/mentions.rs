//! What counts wherever in a statement it stands: functions, `INTO`, temporary schemas.

use crate::Dialect::{self, *};
use crate::effects::*;
use crate::token::Token::{self, *};
use crate::watched::{Watched, is_temporary_schema};

/// The bits that a name has only if it is called. The others need only the name.
const NEEDS_CALL: Effects = SESSION | STICKY | READS_ROW_COUNT | READS_TOTALS;
/// Functions without arguments, whose names are also likely ones for a table.
const COUNTERS: &[&str] = &["changes", "found_rows", "row_count", "total_changes"];

/// Watches a statement's tokens go by.
pub struct Mentions<'a> {
    dialect: Dialect,
    watched: &'static Watched,
    previous: Token<'a>,
    /// What the previous token does if it is called.
    if_called: Effects,
    /// What the next token may complete.
    within: Within,
    /// It has had the word `UPDATE`.
    updates: bool,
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
    /// The parenthesis after one of the [`COUNTERS`], which has these effects unless it lists columns.
    Counter(Effects),
    /// The name of a MySQL system variable, after `@@` and any scope.
    Variable,
}

impl<'a> Mentions<'a> {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            watched: Watched::of(dialect),
            previous: Other,
            if_called: 0,
            within: Within::Nothing,
            updates: false,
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
            Mark(b'(') if if_called != 0 && self.previous.names_any(COUNTERS) => {
                self.within = Within::Counter(if_called);
            }
            Mark(b'(') if if_called != 0 => {
                self.effects |= if_called;
                if self.previous.is("last_insert_id") {
                    self.within = Within::LastInsertId;
                }
            }
            Mark(b'.') if self.dialect == Sqlite && self.previous.names_any(&["temp"]) => {
                self.effects |= SESSION;
            }
            Mark(b'@') if self.dialect == Mysql && matches!(self.previous, Mark(b'@')) => {
                self.within = Within::Variable;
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
        self.if_called = self.watched.find(name).unwrap_or(0);
        if self.if_called != 0 {
            let qualified = matches!(self.previous, Mark(b'.'));
            // PostgreSQL reads `(x).f` as `f(x)`.
            self.effects |= self.if_called & if postgres && qualified { !0 } else { !NEEDS_CALL };
            if self.dialect == Mysql && qualified && Word(name).is("currval") {
                self.effects |= READS_TOTALS;
            }
        }
        // An update of that view is a `SET`.
        let sets = self.updates && Word(name).is("pg_settings");
        if postgres && (sets || is_temporary_schema(name)) {
            self.effects |= SESSION;
        }
    }

    #[inline]
    fn keyword(&mut self, word: Token) {
        let previous = self.previous;
        self.updates |= word.is("update");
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
                self.effects |= INSERT | SESSION;
            } else if word.is("value") && previous.is("previous") {
                self.effects |= READS_LAST_ID | READS_TOTALS;
            } else if word.is("identity") && matches!(previous, Mark(b'@')) {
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
            // SQLite also takes `f(*)`, `f(ALL)` and `f(DISTINCT)` for `f()`.
            (Within::Counter(effects), _)
                if matches!(token, Mark(b')' | b'*')) || token.is_any(&["all", "distinct"]) =>
            {
                effects
            }
            (Within::Variable, _) if token.names_any(&["warning_count", "error_count"]) => {
                READS_WARNINGS
            }
            (Within::Variable, _)
                if matches!(token, Mark(b'.')) || token.is_any(&["session", "local"]) =>
            {
                self.within = Within::Variable;
                0
            }
            _ => 0,
        };
    }
}
