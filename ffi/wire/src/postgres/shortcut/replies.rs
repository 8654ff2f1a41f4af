//! Taking the answers to the wire's own messages out of a reply. They all come before its rows.

use super::cache::Serial;
use super::exchange::Due;
use super::statements::State;
use super::{Failure, Shortcut};
use crate::codec::Reader;
use crate::output::Output;
use crate::postgres::conversation::Conversation;
use crate::postgres::message::body_length;
use crate::postgres::sql;

/// No longer message is held back. An error may quote a whole request, more than once.
const LONGEST_MESSAGE: usize = 2 << 20;

/// The classes of error that say nothing of a statement: a rollback, a lack of resources, a lock
/// that was not granted, a cancellation, and the server's own faults.
const NEVER_RETRIED: [&[u8]; 6] = [b"40", b"53", b"55", b"57", b"58", b"XX"];

fn field(error: &[u8], kind: u8) -> Option<&[u8]> {
    let mut fields = Reader(error.get(5..)?);
    std::iter::from_fn(|| fields.c_text()).find_map(|field| field.strip_prefix(&[kind]))
}

impl Shortcut {
    pub fn take_reply(&mut self, heard: &mut Conversation, mut bytes: &[u8], out: &mut Output) {
        while !bytes.is_empty() && self.takes_replies() {
            if heard.from_server.is_between_messages() {
                self.gather(heard, &mut bytes, out);
                continue;
            }
            let piece = heard.from_server.next_piece(&mut bytes);
            self.pass_on(heard, piece, out);
            if let Some(Due::Answer(message)) = self.exchange.due.front_mut() {
                let message = std::mem::take(message);
                self.exchange.due.clear();
                self.answer(heard, &message, out);
            }
        }
        self.pass_on(heard, bytes, out);
    }

    /// Takes bytes up to the end of a header or a message.
    fn gather(&mut self, heard: &mut Conversation, bytes: &mut &[u8], out: &mut Output) {
        let size = |start: &[u8]| match start.first_chunk() {
            Some(header) => {
                body_length(header).map(|it| it + 5).filter(|&it| it <= LONGEST_MESSAGE)
            }
            None => Some(5),
        };
        let mut message = std::mem::take(&mut self.reply);
        let missing = size(&message).map_or(0, |size| size - message.len());
        message.extend_from_slice(bytes.split_off(..missing.min(bytes.len())).unwrap_or_default());
        match size(&message) {
            Some(size) if size > message.len() => return self.reply = message,
            Some(_) => self.take_message(heard, &message, out),
            None if message[0] == b'N' => self.take_message(heard, &message, out),
            None => self.give_up(heard, &message, out),
        }
        message.clear();
        self.reply = message;
    }

    /// Leaves the rest of the reply to the handle.
    fn give_up(&mut self, heard: &mut Conversation, message: &[u8], out: &mut Output) {
        self.exchange.due.clear();
        self.pass_on(heard, message, out);
    }

    fn take_message(&mut self, heard: &mut Conversation, message: &[u8], out: &mut Output) {
        let kind = message[0];
        if matches!(kind, b'N' | b'A' | b'S') {
            self.exchange.has_notice |= kind == b'N';
            return self.pass_on(heard, message, out);
        }
        if kind == b'E' && field(message, b'V') != Some(b"ERROR") {
            return self.give_up(heard, message, out);
        }
        let Some(due) = self.exchange.due.pop_front() else { return };
        match (due, kind) {
            (Due::Hidden(expected), _) if kind == expected => {}
            (Due::HiddenReply, b'Z') => {}
            (due @ Due::HiddenReply, _) | (due @ Due::Context(_), b'T' | b'C') => {
                self.exchange.due.push_front(due);
            }
            (Due::Context(_), b'D') => self.exchange.due.push_front(Due::Context(message.to_vec())),
            (Due::Context(row), b'Z') => {
                self.context.learn(&row);
                self.execute_again(heard, out);
            }
            (Due::Parsed(entry), b'1') => {
                self.settle(entry.map(|(_, serial)| serial));
                if let (Some((key, serial)), false) = (entry, self.exchange.has_notice) {
                    self.statements.cache.insert(key, serial);
                }
            }
            (Due::Bound(_), b'2') => self.pass_on(heard, message, out),
            (Due::Hit(_, serial), b'2') => {
                self.settle(Some(serial));
                self.terms.as_ref().inspect(|terms| terms.pool.count_lookup(true));
                self.pass_on(heard, message, out);
            }
            (due, b'E') => {
                let next = self.after_error(due, message);
                self.exchange.due.clear();
                self.exchange.due.push_back(next);
            }
            (Due::Failure(error), b'Z') => {
                self.pass_on(heard, &error, out);
                self.pass_on(heard, message, out);
            }
            (Due::Retry, b'Z') => {
                if heard.status() != b'I' {
                    self.exchange.query(sql::RESCUE, Due::HiddenReply, &mut out.to_server);
                }
                self.execute_again(heard, out);
            }
            _ => self.give_up(heard, message, out),
        }
    }

    fn settle(&mut self, serial: Option<Serial>) {
        if let Some(execution) = &self.exchange.execution {
            self.statements.settle(&execution.name, serial);
        }
    }

    fn execute_again(&mut self, heard: &Conversation, out: &mut Output) {
        if let Some(execution) = self.exchange.execution.take() {
            self.execute(heard, execution, out);
        }
    }

    /// The server skips the rest of the request. The error waits for the end of the reply, so that
    /// repeating it takes no waiting.
    fn after_error(&mut self, due: Due, error: &[u8]) -> Due {
        let mut error = error.to_vec();
        let Some(name) = self.exchange.execution.as_ref().map(|it| it.name) else {
            return Due::Failure(error);
        };
        let class = field(&error, b'C').and_then(|code| code.get(..2));
        match (due, self.statements.known.get(&name).map(|it| &it.state)) {
            (Due::Hit(key, _), _) if class.is_some_and(|it| !NEVER_RETRIED.contains(&it)) => {
                self.statements.cache.remove(&key, &mut self.statements.unused);
                return Due::Retry;
            }
            (Due::Parsed(_), Some(State::Unprepared(it))) if field(&error, b'P').is_some() => {
                self.failure = Some(Failure { text: it.text.clone(), error: error.clone() });
            }
            (Due::Bound(serial), _) => {
                let other = serial.name();
                if let Some(at) = error.windows(other.len()).position(|it| it == other) {
                    error[at..][..name.len()].copy_from_slice(&name);
                }
            }
            _ => {}
        }
        Due::Failure(error)
    }
}
