//! What counts wherever in a statement it stands: functions, `INTO`, temporary schemas.

use crate::Dialect::{self, *};
use crate::effects::*;
use crate::token::Token::{self, *};
use crate::watched::{Watched, is_temporary_schema};

/// Watches a statement's tokens go by.
pub struct Mentions<'a> {
    dialect: Dialect,
    watched: &'static Watched,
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
        Self {
            dialect,
            watched: Watched::of(dialect),
            previous: Other,
            if_called: 0,
            within: Within::Nothing,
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
        self.if_called = self.watched.find(name).unwrap_or(0);
        if self.if_called != 0 {
            // SESSION needs a call; the other bits need only the name.
            // PostgreSQL reads `(x).f` as `f(x)`.
            let called = postgres && matches!(self.previous, Mark(b'.'));
            self.effects |= self.if_called & if called { !0 } else { !(SESSION | STICKY) };
        }
        if postgres && is_temporary_schema(name) {
            self.effects |= SESSION;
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
                self.effects |= INSERT | SESSION;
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
