//! A request that has been sent with messages of the wire's own, and the replies that those are owed.

use std::collections::VecDeque;

use super::cache::Serial;
use super::context::Key;
use super::request::Name;
use crate::postgres::message::put_message;

/// The next part of a reply.
pub(super) enum Due {
    /// A message of this kind, which the handle does not see.
    Hidden(u8),
    /// Nothing but the end of the server's current message, which this answer follows.
    Answer(Vec<u8>),
    /// A whole reply that it does not see.
    HiddenReply,
    /// The answer to the question about the settings, with its row so far. The request has not
    /// been sent.
    Context(Vec<u8>),
    /// The `ParseComplete` of the statement, under its own name or for the cache.
    Parsed(Option<(Key, Serial)>),
    /// The `BindComplete` of a statement that the handle knows by another name.
    Bound(Serial),
    /// The same for one that was found in the cache, and may be out of date.
    Hit(Key, Serial),
    /// The `ReadyForQuery` after this error.
    Failure(Vec<u8>),
    /// The same, after which the statement is prepared anew.
    Retry,
}

/// A [`Request::Execute`](super::request::Request::Execute).
pub(super) struct Execution {
    pub name: Name,
    pub bytes: Vec<u8>,
    /// Otherwise the handle has yet to write the rest, and it cannot be sent again.
    pub is_whole: bool,
}

#[derive(Default)]
pub(super) struct Exchange {
    pub due: VecDeque<Due>,
    pub execution: Option<Execution>,
    /// The server has sent a notice, which a hit would not repeat.
    pub has_notice: bool,
}

impl Exchange {
    /// A `Close` cannot fail, even of a name that does not exist or in a failed transaction. So
    /// it may go before any request.
    pub fn close(&mut self, names: impl IntoIterator<Item = Name>, out: &mut Vec<u8>) {
        for name in names {
            put_message(out, b'C', &[b"S", &name, b"\0"]);
            self.due.push_back(Due::Hidden(b'3'));
        }
    }

    pub fn query(&mut self, sql: &str, reply: Due, out: &mut Vec<u8>) {
        put_message(out, b'Q', &[sql.as_bytes(), b"\0"]);
        self.due.push_back(reply);
    }

    /// Runs a statement without rows between the messages of a request. It leaves the unnamed
    /// portal alone.
    pub fn run(&mut self, sql: &str, out: &mut Vec<u8>) {
        const PORTAL: &[u8] = b"lanepool_cache\0";
        put_message(out, b'P', &[b"\0", sql.as_bytes(), &[0; 3]]);
        put_message(out, b'B', &[PORTAL, &[0; 7]]);
        put_message(out, b'E', &[PORTAL, &[0; 4]]);
        put_message(out, b'C', &[b"P", PORTAL]);
        self.due.extend(b"12C3".map(Due::Hidden));
    }
}
