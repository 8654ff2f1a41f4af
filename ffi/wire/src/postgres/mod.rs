//! PostgreSQL's protocol, version 3.

mod greeting;
mod server;
mod sql;

use lanepool_sql::Dialect;

use self::server::Server;
pub use self::sql::Target;
use crate::codec::Reader;
use crate::framer::{Body, Framer, Listener};
use crate::usage::{LONGEST_STATEMENT, Usage};

pub(crate) const GOODBYE: &[u8] = b"X\0\0\0\x04";

/// It stands in the place of a start-up message's protocol version.
const CANCEL_REQUEST: u32 = 80_877_102;

/// The length in a header counts itself, and is at most 2^31 - 1.
fn body_length(header: &[u8; 5]) -> Option<usize> {
    let [_, length @ ..] = *header;
    usize::try_from(i32::from_be_bytes(length)).ok()?.checked_sub(4)
}

fn put_message(out: &mut Vec<u8>, kind: u8, parts: &[&[u8]]) {
    let length: usize = parts.iter().map(|part| part.len()).sum();
    out.push(kind);
    out.extend_from_slice(&(length as u32 + 4).to_be_bytes());
    parts.iter().for_each(|part| out.extend_from_slice(part));
}

/// What a server says in place of a greeting when it has too many connections.
pub fn refusal(reason: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    put_message(&mut out, b'E', &[b"SFATAL\0VFATAL\0C53300\0M", reason, b"\0\0"]);
    out
}

/// Records a greeting from all that a driver reads while it logs in.
#[derive(Default)]
pub struct Login {
    session: Postgres,
    has_begun: bool,
    is_encrypted: bool,
}

impl Login {
    /// Forgets what was heard before TLS began. Later calls do nothing.
    pub fn begin_tls(&mut self) {
        if !self.is_encrypted {
            *self = Self { is_encrypted: true, has_begun: true, ..Self::default() };
        }
    }

    /// Takes the next bytes: those inside TLS, or on a plaintext link all.
    pub fn hear(&mut self, mut bytes: &[u8]) {
        // A server that declines encryption says so in one byte.
        while let (false, [b'N', rest @ ..]) = (self.has_begun, bytes) {
            bytes = rest;
        }
        self.has_begun |= !bytes.is_empty();
        self.session.hear_server(bytes);
    }

    /// `None` unless the whole greeting was heard, and no part of another message.
    pub fn finish(mut self) -> Option<Postgres> {
        let is_complete = self.session.server.end_login() && self.session.is_at_rest();
        is_complete.then_some(self.session)
    }
}

/// The state of a session, as far as its messages show it.
#[derive(Default)]
pub struct Postgres {
    from_client: Framer<5>,
    from_server: Framer<5>,
    server: Server,
    /// Messages of the extended protocol have been sent, and no `Sync` after them.
    lacks_sync: bool,
    pub(crate) usage: Usage,
}

/// Hears what a borrower sends.
struct Client<'a> {
    server: &'a mut Server,
    lacks_sync: &'a mut bool,
    usage: &'a mut Usage,
}

impl Listener<5> for Client<'_> {
    fn measure(&self, header: &[u8; 5]) -> Option<Body> {
        let wanted = if matches!(header[0], b'Q' | b'P') { LONGEST_STATEMENT } else { 0 };
        Some(Body { length: body_length(header)?, wanted })
    }

    fn hear(&mut self, header: &[u8; 5], body: &[u8], _is_whole: bool) {
        let mut fields = Reader(body);
        let sql = match header[0] {
            b'Q' => Some(fields.c_text()),
            b'P' => Some(fields.c_text().and_then(|_name| fields.c_text())),
            _ => None,
        };
        if let Some(sql) = sql {
            self.usage.note_statement(Dialect::Postgres, sql.unwrap_or_default(), sql.is_some());
        }
        // The server ignores a `Sync` during a `COPY`, and a `Query` while it skips to a `Sync`.
        // Both leave a reply that seems due for ever, so the session is closed, and never misread.
        match header[0] {
            b'Q' | b'F' => self.server.expect_reply(),
            b'S' => {
                self.server.expect_reply();
                *self.lacks_sync = false;
            }
            b'P' | b'B' | b'D' | b'E' | b'C' | b'H' => *self.lacks_sync = true,
            b'd' | b'c' | b'f' => {}
            _ => self.usage.outlasts_reset = true,
        }
    }
}

impl Postgres {
    /// The length of the session's cancel key, which is 4 unless the protocol is 3.2 or later.
    pub fn cancel_key_length(&self) -> usize {
        self.server.greeting.cancel_key_length()
    }

    /// What asks the server, on a connection of its own, to cancel the session's statement. `None`
    /// if it gave no key for that.
    pub fn cancel_request(&self) -> Option<Vec<u8>> {
        let key = &self.server.greeting.key_data;
        let length = (key.len() as u32 + 8).to_be_bytes();
        (!key.is_empty()).then(|| [&length[..], &CANCEL_REQUEST.to_be_bytes(), key].concat())
    }

    pub(crate) fn greeting(&self) -> Vec<u8> {
        self.server.greeting.messages()
    }

    pub(crate) fn hear_client(&mut self, bytes: &[u8]) {
        let Self { server, lacks_sync, usage, .. } = self;
        self.from_client.feed(bytes, &mut Client { server, lacks_sync, usage });
    }

    pub(crate) fn hear_server(&mut self, bytes: &[u8]) {
        self.from_server.feed(bytes, &mut self.server);
        self.usage.met_read_only |= self.server.take_read_only();
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.server.has_failed() || self.from_server.is_lost() || self.from_client.is_lost()
    }

    pub(crate) fn is_between_messages(&self) -> bool {
        self.from_client.is_between_messages() && self.from_server.is_between_messages()
    }

    pub(crate) fn is_at_rest(&self) -> bool {
        let is_answered = !self.server.owes_reply() && !self.lacks_sync;
        is_answered && self.is_between_messages() && !self.has_failed()
    }

    pub(crate) fn found_row(&self) -> bool {
        self.server.found_row()
    }

    /// A query of the pool's own, which must succeed. It ends at a NUL, as it would in libpq.
    fn request(&mut self, sql: &[u8], out: &mut Vec<u8>) {
        put_message(out, b'Q', &[Reader(sql).c_text().unwrap_or(sql), b"\0"]);
        self.server.expect_own_reply();
    }

    pub(crate) fn ping(&mut self, out: &mut Vec<u8>) {
        self.request(sql::PING.as_bytes(), out);
    }

    pub(crate) fn ask(&mut self, target: Target, out: &mut Vec<u8>) {
        self.request(target.question().as_bytes(), out);
    }

    /// Each statement of `setup` has a message of its own, since the server parses a whole message
    /// with the `client_encoding` that it began with.
    pub(crate) fn reset(&mut self, setup: &[Vec<u8>], random: u64, out: &mut Vec<u8>) {
        if self.server.greeting.is_in_transaction() {
            self.request(b"ROLLBACK", out);
        }
        self.request(sql::reset(random as i64).as_bytes(), out);
        setup.iter().for_each(|sql| self.request(sql, out));
    }

    pub(crate) fn export(&self, out: &mut Vec<u8>) -> Option<()> {
        self.server.export(out)
    }

    pub(crate) fn import(from: &mut Reader) -> Option<Self> {
        Some(Self { server: Server::import(from)?, ..Self::default() })
    }
}
