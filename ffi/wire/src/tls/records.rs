//! The record layer: application data, alerts, and the messages that may follow a handshake.

use std::ops::Range;

use super::keys::{APPLICATION_DATA, Keys};
use super::suite::Suite;
use crate::codec::Reader;

/// The size of a record's header.
pub const HEADER: usize = 5;
const LONGEST_CONTENT: usize = 1 << 14;

/// TLS 1.3 allows AES-GCM 2^24.5 records under one key (RFC 8446, 5.5).
const RECORDS_PER_KEY: u64 = 1 << 24;

/// The most records in a row that may bring no application data. A server sends a few tickets or a
/// key update, and one that sent them without end would keep a read from returning.
const MOST_WITHOUT_DATA: u32 = 256;

const ALERT: u8 = 21;
const HANDSHAKE: u8 = 22;

const HELLO_REQUEST: u8 = 0;
const NEW_SESSION_TICKET: u8 = 4;
const KEY_UPDATE: u8 = 24;

const WARNING: u8 = 1;
const FATAL: u8 = 2;
const CLOSE_NOTIFY: u8 = 0;
const USER_CANCELED: u8 = 90;

/// Why a connection has to end. The number is that of the alert which tells the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are those of RFC 8446, 6.2")]
pub enum Error {
    UnexpectedMessage = 10,
    BadRecordMac = 20,
    RecordOverflow = 22,
    IllegalParameter = 47,
    DecodeError = 50,
    /// The sequence numbers have run out.
    InternalError = 80,
    /// The server sent a fatal alert, which gets no answer.
    ServerAlert = 255,
}

/// What a record had in it.
#[derive(Debug, PartialEq, Eq)]
pub enum Content {
    /// Application data, at this place in the record's body. It may be empty.
    Data(Range<usize>),
    /// The server has closed its side.
    Closed,
}

/// How far a handshake message has been read. One may span records.
#[derive(Default)]
struct Message {
    header: [u8; 4],
    header_filled: usize,
    remaining: usize,
}

/// Both directions of a connection. After an [`Error`], only [`close`](Self::close) may be called.
pub struct Records {
    suite: Suite,
    client: Keys,
    server: Keys,
    /// The server has asked for a key update, which must precede the next application data.
    owes_update: bool,
    message: Message,
    /// The server's records since its last application data.
    without_data: u32,
}

/// `offset`, or if that is inside one of these whole `records`, the end of that one.
pub(crate) fn end_of_record(records: &[u8], offset: usize) -> usize {
    let mut end = 0;
    while end < offset {
        end += HEADER + usize::from(u16::from_be_bytes([records[end + 3], records[end + 4]]));
    }
    end
}

impl Records {
    pub(super) fn new(suite: Suite, client: Keys, server: Keys) -> Box<Self> {
        let message = Message::default();
        Box::new(Self { suite, client, server, owes_update: false, message, without_data: 0 })
    }

    /// Wipes the keys in place, and frees nothing. No other call may follow.
    pub(crate) fn wipe(&mut self) {
        self.client.wipe();
        self.server.wipe();
    }

    /// Appends the records that carry `data`.
    pub fn seal(&mut self, data: &[u8], out: &mut Vec<u8>) -> Result<(), Error> {
        for content in data.chunks(LONGEST_CONTENT) {
            let is_worn_out = self.suite.is_tls13() && self.client.sequence() >= RECORDS_PER_KEY;
            if std::mem::take(&mut self.owes_update) || is_worn_out {
                self.seal_one(HANDSHAKE, &[KEY_UPDATE, 0, 0, 1, 0], out)?;
                self.client.update();
            }
            self.seal_one(APPLICATION_DATA, content, out)?;
        }
        Ok(())
    }

    fn seal_one(&mut self, kind: u8, content: &[u8], out: &mut Vec<u8>) -> Result<(), Error> {
        self.client.seal(kind, content, out).ok_or(Error::InternalError)
    }

    /// Appends the last record: `close_notify`, or the alert for `error`.
    pub fn close(&mut self, error: Option<Error>, out: &mut Vec<u8>) {
        if error != Some(Error::ServerAlert) {
            let alert = error.map_or([WARNING, CLOSE_NOTIFY], |error| [FATAL, error as u8]);
            self.client.seal(ALERT, &alert, out);
        }
    }

    /// The length of the body that follows a header.
    pub fn measure(&self, header: &[u8; HEADER]) -> Result<usize, Error> {
        let length = usize::from(u16::from_be_bytes([header[3], header[4]]));
        let (is_expected, expansion) = match self.suite.is_tls13() {
            true => (header[0] == APPLICATION_DATA, 256),
            false => ((ALERT..=APPLICATION_DATA).contains(&header[0]), 2048),
        };
        match is_expected {
            false => Err(Error::UnexpectedMessage),
            true if length > LONGEST_CONTENT + expansion => Err(Error::RecordOverflow),
            true => Ok(length),
        }
    }

    /// Decrypts in place the body of a record that has been [measured](Self::measure).
    pub fn open(&mut self, header: &[u8; HEADER], body: &mut [u8]) -> Result<Content, Error> {
        let content = self.read_record(header, body)?;
        let is_empty = matches!(&content, Content::Data(at) if at.is_empty());
        self.without_data = if is_empty { self.without_data + 1 } else { 0 };
        (self.without_data <= MOST_WITHOUT_DATA).then_some(content).ok_or(Error::UnexpectedMessage)
    }

    fn read_record(&mut self, header: &[u8; HEADER], body: &mut [u8]) -> Result<Content, Error> {
        let is_tls13 = self.suite.is_tls13();
        let plain = self.server.open(header, body).ok_or(Error::BadRecordMac)?;
        if plain.len() > LONGEST_CONTENT + usize::from(is_tls13) {
            return Err(Error::RecordOverflow);
        }
        let (kind, content) = if is_tls13 {
            let end = plain.iter().rposition(|&byte| byte != 0).ok_or(Error::UnexpectedMessage)?;
            (plain[end], &plain[..end])
        } else {
            (header[0], plain)
        };
        let start = self.suite.explicit_nonce_length();
        match kind {
            HANDSHAKE if !content.is_empty() => {
                self.read_messages(content).map(|()| Content::Data(0..0))
            }
            // Only TLS 1.2 lets other records come between the parts of a message.
            _ if is_tls13 && self.message.header_filled > 0 => Err(Error::UnexpectedMessage),
            APPLICATION_DATA => Ok(Content::Data(start..start + content.len())),
            ALERT => self.read_alert(content),
            _ => Err(Error::UnexpectedMessage),
        }
    }

    fn read_alert(&self, content: &[u8]) -> Result<Content, Error> {
        match (content, self.suite.is_tls13()) {
            ([], _) => Err(Error::UnexpectedMessage),
            ([_, CLOSE_NOTIFY], true) | ([WARNING, CLOSE_NOTIFY], false) => Ok(Content::Closed),
            ([_, USER_CANCELED], true) | ([WARNING, _], false) => Ok(Content::Data(0..0)),
            ([_, _], _) => Err(Error::ServerAlert),
            _ => Err(Error::DecodeError),
        }
    }

    /// Tickets are dropped, since nothing here resumes a session. A request to renegotiate is
    /// ignored, as RFC 5246, 7.4.1.1 allows.
    fn read_messages(&mut self, mut content: &[u8]) -> Result<(), Error> {
        while !content.is_empty() {
            if self.message.header_filled < 4 {
                self.message.header[self.message.header_filled] = content[0];
                self.message.header_filled += 1;
                content = &content[1..];
                if self.message.header_filled < 4 {
                    continue;
                }
                self.message.remaining = self.measure_message()?;
            } else if self.message.header[0] == KEY_UPDATE {
                self.message = Message::default();
                return self.update_keys(content);
            }
            if self.message.header[0] != KEY_UPDATE {
                let skipped = content.len().min(self.message.remaining);
                content = &content[skipped..];
                self.message.remaining -= skipped;
            }
            if self.message.remaining == 0 {
                self.message = Message::default();
            }
        }
        Ok(())
    }

    fn measure_message(&self) -> Result<usize, Error> {
        let [kind, high, middle, low] = self.message.header;
        let length = u32::from_be_bytes([0, high, middle, low]) as usize;
        match (kind, self.suite.is_tls13()) {
            (NEW_SESSION_TICKET, true) => Ok(length),
            (KEY_UPDATE, true) if length == 1 => Ok(length),
            (HELLO_REQUEST, false) if length == 0 => Ok(length),
            (KEY_UPDATE, true) | (HELLO_REQUEST, false) => Err(Error::DecodeError),
            _ => Err(Error::UnexpectedMessage),
        }
    }

    /// `rest` is the record from the message's body on. A key change must end its record.
    fn update_keys(&mut self, rest: &[u8]) -> Result<(), Error> {
        match rest {
            [0] => {}
            [1] => self.owes_update = true,
            [_] => return Err(Error::IllegalParameter),
            _ => return Err(Error::UnexpectedMessage),
        }
        self.server.update();
        Ok(())
    }

    /// Whether no handshake message is partly read.
    pub(crate) fn is_between_messages(&self) -> bool {
        self.message.header_filled == 0
    }

    /// The caller must drop these records once it has passed the bytes on.
    pub(crate) fn export(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.suite.id().to_le_bytes());
        out.push(self.owes_update.into());
        self.client.export(out);
        self.server.export(out);
    }

    pub(crate) fn import(from: &mut Reader) -> Option<Box<Self>> {
        let (suite, owes_update) = (Suite::new(u16::from_le_bytes(from.array()?))?, from.flag()?);
        let mut records = Self::new(suite, Keys::import(suite, from)?, Keys::import(suite, from)?);
        records.owes_update = owes_update && suite.is_tls13();
        Some(records)
    }
}
