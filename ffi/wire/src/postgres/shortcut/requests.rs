//! What becomes of each request: it is answered here, or sent with whatever it needs.

use super::cache::Serial;
use super::context::Key;
use super::exchange::{Due, Execution};
use super::request::{REPEATED_STATEMENT, Request, is_named_parse, rename, split_first};
use super::statements::State;
use super::text::Traits;
use super::{Running, Shortcut};
use crate::output::Output;
use crate::postgres::conversation::Conversation;
use crate::postgres::message::put_message;
use crate::postgres::sql;
use crate::usage::LONGEST_STATEMENT;

/// No more of a request is held back. The rest of a longer one goes straight to the server.
const LONGEST_REQUEST: usize = LONGEST_STATEMENT;

const PARSE_COMPLETE: &[u8] = b"1\0\0\0\x04";
const CLOSE_COMPLETE: &[u8] = b"3\0\0\0\x04";
const DEALLOCATED: &[u8] = b"C\0\0\0\x0fDEALLOCATE\0";

/// How to run a statement that has not been prepared.
enum Plan {
    AskForContext,
    Hit(Key, Serial),
    /// For the cache, or else under its own name.
    Prepare(Option<(Key, Serial)>),
}

impl Shortcut {
    pub fn take_request(&mut self, heard: &mut Conversation, mut bytes: &[u8], out: &mut Output) {
        while let Some(&first) = bytes.first() {
            let mut is_held = !self.request.is_empty();
            if heard.from_client.is_between_messages() {
                self.last_kind = first;
                is_held |= self.is_at_rest() && matches!(first, b'P' | b'B' | b'Q' | b'C');
                self.statements.may_have_others |= first == b'P' && !is_held;
            }
            let piece = heard.from_client.next_piece(&mut bytes);
            heard.hear_client(piece);
            if !is_held {
                out.to_server.extend_from_slice(piece);
                continue;
            }
            self.request.reserve(piece.len() + bytes.len().min(1024));
            self.request.extend_from_slice(piece);
            let is_whole =
                heard.from_client.is_between_messages() && matches!(self.last_kind, b'Q' | b'S');
            if is_whole || self.request.len() > LONGEST_REQUEST {
                let request = std::mem::take(&mut self.request);
                self.route(heard, request, is_whole, out);
            }
        }
    }

    fn traits(&self, text: &[u8]) -> Traits {
        if self.cache_size() > 0 { Traits::new(text) } else { Traits::without_cache(text) }
    }

    fn route(
        &mut self,
        heard: &mut Conversation,
        bytes: Vec<u8>,
        is_whole: bool,
        out: &mut Output,
    ) {
        let failure = self.failure.take();
        let mut running = Running::default();
        match Request::new(&bytes) {
            Request::Prepare(name, definition) => match failure {
                Some(failure) if name == REPEATED_STATEMENT.to_bytes() => {
                    return self.answer(heard, &failure.error, out);
                }
                _ => {
                    let traits = self.traits(&definition.text);
                    self.statements.define(name, definition, traits);
                    return self.answer(heard, PARSE_COMPLETE, out);
                }
            },
            Request::Execute(name, parameters) => match self.statements.known.get_mut(&name) {
                Some(statement) => {
                    if let State::Unprepared(definition) = &mut statement.state {
                        definition.fit(parameters);
                    }
                    return self.execute(heard, Execution { name, bytes, is_whole }, out);
                }
                None => self.statements.may_have_others = true,
            },
            Request::Close(name) if self.statements.free(&name).is_some() => {
                return self.answer(heard, CLOSE_COMPLETE, out);
            }
            Request::Deallocate(name) => match self.statements.free(&name) {
                Some(true) if heard.status() != b'I' && !self.has_snapshot => {
                    let mut query = Vec::new();
                    put_message(&mut query, b'Q', &[sql::TAKE_SNAPSHOT.as_bytes(), b"\0"]);
                    return self.send(&query, running, out);
                }
                Some(_) => return self.answer(heard, DEALLOCATED, out),
                None => running.is_freeing = true,
            },
            Request::Close(_) => {}
            Request::Other(text) => {
                running.traits = self.traits(text);
                self.statements.may_have_others |= is_named_parse(&bytes);
            }
        }
        self.send(&bytes, running, out);
    }

    /// Ends a request that the server does not get. The handle may have read half of a
    /// notification, and then the answer has to wait for the rest.
    pub(super) fn answer(&mut self, heard: &mut Conversation, message: &[u8], out: &mut Output) {
        if !heard.from_server.is_between_messages() {
            return self.exchange.due.push_back(Due::Answer(message.to_vec()));
        }
        for part in [message, &[b'Z', 0, 0, 0, 5, heard.status()]] {
            heard.hear_server(part);
            out.to_handle.extend(part);
        }
        heard.server.take_tags();
    }

    fn close_unused(&mut self, out: &mut Output) {
        self.exchange.close(self.statements.unused.drain(..), &mut out.to_server);
    }

    /// Other sessions stop using their cached statements before DDL is sent. One that waited for
    /// its lock would then run with the old types of its parameters.
    fn begin(&mut self, running: Running) {
        if let (true, Some(terms)) = (running.traits.may_change_schema, &self.terms) {
            terms.pool.note_schema_change();
        }
        self.running = Some(running);
    }

    fn send(&mut self, request: &[u8], running: Running, out: &mut Output) {
        self.begin(running);
        self.exchange.execution = None;
        self.close_unused(out);
        out.to_server.extend_from_slice(request);
    }

    pub(super) fn execute(&mut self, heard: &Conversation, mut it: Execution, out: &mut Output) {
        let plan = self.plan(heard, &it);
        self.close_unused(out);
        let traits = self.statements.known.get(&it.name).map(|it| it.traits).unwrap_or_default();
        self.begin(Running { traits, is_freeing: false });
        let (exchange, out) = (&mut self.exchange, &mut out.to_server);
        let Some(statement) = self.statements.known.get(&it.name) else { return };
        exchange.has_notice = false;
        out.reserve(it.bytes.len() + 256);

        match (&statement.state, plan) {
            (State::Own, _) => out.extend_from_slice(&it.bytes),
            (&State::Cached(serial), _) => {
                rename(&mut it.bytes, &serial.name());
                out.extend_from_slice(&it.bytes);
                exchange.due.push_back(Due::Bound(serial));
            }
            (State::Unprepared(_), Plan::AskForContext) => {
                exchange.query(sql::CONTEXT, Due::Context(Vec::new()), out);
            }
            // The server checks a statement against the schema as it binds it. The savepoint ends
            // there, so that the statement runs in the handle's own transaction.
            (State::Unprepared(_), Plan::Hit(key, serial)) => {
                rename(&mut it.bytes, &serial.name());
                let ((bind, rest), is_guarded) = (split_first(&it.bytes), heard.status() != b'I');
                is_guarded.then(|| exchange.run(sql::SAVEPOINT, out));
                out.extend_from_slice(bind);
                exchange.due.push_back(Due::Hit(key, serial));
                is_guarded.then(|| exchange.run(sql::RELEASE, out));
                out.extend_from_slice(rest);
            }
            (State::Unprepared(definition), Plan::Prepare(entry)) => {
                let name = entry.map_or(it.name, |(_, serial)| serial.name());
                // The driver would deallocate any statement that has the name already.
                exchange.close([name], out);
                definition.put_parse(&name, out);
                rename(&mut it.bytes, &name);
                out.extend_from_slice(&it.bytes);
                exchange.due.push_back(Due::Parsed(entry));
                exchange.due.extend(entry.map(|(_, serial)| Due::Bound(serial)));
            }
        }
        exchange.execution = Some(it);
    }

    fn plan(&mut self, heard: &Conversation, execution: &Execution) -> Plan {
        let (size, statements) = (self.cache_size(), &mut self.statements);
        let statement = statements.known.get(&execution.name).filter(|it| it.traits.may_be_cached);
        let (Some(State::Unprepared(definition)), Some(terms)) =
            (statement.map(|it| &it.state), &self.terms)
        else {
            return Plan::Prepare(None);
        };
        if !execution.is_whole || heard.status() == b'E' || !self.context.has_common_schema() {
            return Plan::Prepare(None);
        }
        let Some(key) = self.context.key(&heard.server.greeting, definition) else {
            return Plan::AskForContext;
        };
        let (cache, unused) = (&mut statements.cache, &mut statements.unused);
        if let Some(serial) = cache.find(&key, terms.pool.schema_version(), unused) {
            return Plan::Hit(key, serial);
        }
        terms.pool.count_lookup(false);
        cache.shrink_to(size.saturating_sub(1), unused);
        Plan::Prepare(cache.new_serial().map(|serial| (key, serial)))
    }
}
