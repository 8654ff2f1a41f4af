//! Fewer packets and round trips for pdo_mysql's native prepares.
//!
//! `COM_STMT_CLOSE` has no reply, so it can wait for the next command. `COM_STMT_PREPARE` cannot:
//! `prepare()` reports its errors. With a cache, a closed statement stays prepared, and is the
//! answer when its text is prepared again.

use lanepool_sql::effects::{INSERT, PLACEHOLDERS, SESSION};
use lanepool_sql::{Dialect, scan};

use super::cache::{Cache, Id, Prepared};
use super::packet::{self, COM_PING, COM_QUERY, COM_STMT_CLOSE, COM_STMT_EXECUTE};
use super::packet::{COM_STMT_PREPARE, COM_STMT_RESET, COM_STMT_SEND_LONG_DATA};
use crate::Terms;
use crate::output::Output;
use crate::words::{is_any, verb};

/// The server has a limit on the statements of all sessions, so only a few wait to be closed.
const MOST_UNUSED: usize = 8;
/// A statement with a longer reply is not cached.
const LONGEST_REPLY: usize = 64 << 10;

const CACHED_VERBS: &[&str] = &["select", "insert", "update", "delete", "replace", "with"];
const HARMLESS_VERBS: &[&str] =
    &["begin", "start", "commit", "rollback", "savepoint", "release", "show"];
const SCHEMA_VERBS: &[&str] = &["alter", "create", "drop", "rename"];

pub(super) struct Shortcut {
    terms: Terms,
    cache: Cache,
    /// The pool's, as it was before the cache's statements were prepared.
    schema_version: u64,
    /// Those that are closed with the next packet.
    unused: Vec<Id>,
    /// The last command, if its reply is being recorded.
    preparing: Option<Prepared>,
    /// The last command, or else the next execution, may change the schema.
    is_changing_schema: bool,
    has_prepared_schema_change: bool,
    /// In a file that is being sent, packet 0 follows packet 255.
    last_number: u8,
}

impl Shortcut {
    pub fn new(terms: Terms) -> Self {
        Self {
            terms,
            cache: Cache::default(),
            schema_version: 0,
            unused: Vec::new(),
            preparing: None,
            is_changing_schema: false,
            has_prepared_schema_change: false,
            last_number: 0,
        }
    }

    /// Takes a packet, or its start. Its rest goes straight to the server.
    pub fn take_packet(&mut self, bytes: &[u8], out: &mut Output) {
        if let Some(prepared) = self.preparing.take() {
            self.cache.open(prepared);
        }
        let is_sent = match bytes.split_first_chunk::<4>() {
            Some((header @ &[.., number], body)) => {
                let is_command = std::mem::replace(&mut self.last_number, number) != u8::MAX;
                let is_whole = body.len() == packet::length(header);
                number != 0 || !is_command || self.take_command(body, is_whole, out)
            }
            None => self.take_command(&[], false, out),
        };
        if is_sent || self.unused.len() > MOST_UNUSED {
            for id in self.unused.drain(..) {
                packet::put(&mut out.to_server, 0, &[&[COM_STMT_CLOSE], &id]);
            }
        }
        out.to_server.extend_from_slice(if is_sent { bytes } else { &[] });
    }

    /// Says whether the server has to get it.
    fn take_command(&mut self, body: &[u8], is_whole: bool, out: &mut Output) -> bool {
        let (command, rest) = body.split_first().unwrap_or((&0, &[]));
        match (*command, rest.first_chunk().copied()) {
            (COM_STMT_CLOSE, Some(id)) if is_whole => {
                self.cache.close(id, self.terms.cache_size, &mut self.unused);
                return false;
            }
            (COM_STMT_PREPARE, _) if is_whole => return self.prepare(rest, out),
            (COM_QUERY, _) if is_whole => self.query(rest),
            (COM_STMT_SEND_LONG_DATA, Some(id)) => self.cache.disqualify(id),
            (COM_STMT_EXECUTE, Some(id)) if self.cache.has_open(id) => {}
            (COM_STMT_EXECUTE, _) => {
                self.is_changing_schema = std::mem::take(&mut self.has_prepared_schema_change);
                self.cache.clear(&mut self.unused);
            }
            (COM_STMT_PREPARE | COM_STMT_RESET | COM_PING, _) => {}
            _ => self.cache.clear(&mut self.unused),
        }
        true
    }

    /// A statement keeps the database, the character set and the modes that it was prepared with.
    fn query(&mut self, text: &[u8]) {
        let verb = verb(text).unwrap_or_default();
        self.is_changing_schema = is_any(verb, SCHEMA_VERBS);
        let is_harmless = || {
            (is_any(verb, CACHED_VERBS) || is_any(verb, HARMLESS_VERBS))
                && scan(Dialect::Mysql, text) & SESSION == 0
        };
        if self.terms.cache_size > 0 && !is_harmless() {
            self.cache.clear(&mut self.unused);
        }
    }

    fn prepare(&mut self, text: &[u8], out: &mut Output) -> bool {
        let verb = verb(text).unwrap_or_default();
        self.has_prepared_schema_change |= is_any(verb, SCHEMA_VERBS);
        if self.terms.cache_size == 0
            || !is_any(verb, CACHED_VERBS)
            || scan(Dialect::Mysql, text) & !(INSERT | PLACEHOLDERS) != 0
        {
            return true;
        }
        let version = self.terms.pool.schema_version();
        if std::mem::replace(&mut self.schema_version, version) != version {
            self.cache.clear(&mut self.unused);
        }
        match self.cache.reopen(text.to_vec()) {
            Ok(reply) => out.to_handle.extend(reply),
            Err(text) => self.preparing = Some(Prepared { text, reply: Vec::new() }),
        }
        self.terms.pool.count_lookup(self.preparing.is_none());
        self.preparing.is_some()
    }

    pub fn hear_server(&mut self, bytes: &[u8]) {
        if std::mem::take(&mut self.is_changing_schema) {
            self.terms.pool.note_schema_change();
        }
        self.preparing.take_if(|it| it.reply.len() + bytes.len() > LONGEST_REPLY);
        if let Some(prepared) = &mut self.preparing {
            prepared.reply.extend_from_slice(bytes);
        }
    }
}
