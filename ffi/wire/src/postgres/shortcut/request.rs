//! The requests of pdo_pgsql that concern its prepared statements.

use std::ffi::CStr;

use crate::codec::Reader;
use crate::postgres::message::{body_length, put_message};

/// The driver's names are `pdo_stmt_` and eight digits. The cache's are as long, so that one can be
/// put in the other's place.
pub(super) type Name = [u8; 17];

/// See [`Postgres::failed_statement`](crate::postgres::Postgres::failed_statement).
pub const REPEATED_STATEMENT: &CStr = c"pdo_stmt_repeated";

const SYNC: &[u8] = b"S\0\0\0\x04";

/// Where the statement's name is in a `Bind` to the unnamed portal.
const NAME_IN_BIND: usize = 6;

pub(super) enum Request<'a> {
    /// `Parse` and `Sync`.
    Prepare(Name, Definition),
    /// It begins with a `Bind` of this many parameters.
    Execute(Name, u16),
    /// `DEALLOCATE`.
    Deallocate(Name),
    /// `Close` and `Sync`.
    Close(Name),
    /// With the text that it runs, if it has one.
    Other(&'a [u8]),
}

fn name(text: &[u8]) -> Option<Name> {
    text.try_into().ok().filter(|_| text.starts_with(b"pdo_stmt_"))
}

/// The first message of `bytes`, or as much of it as there is, and what follows it.
pub(super) fn split_first(bytes: &[u8]) -> (&[u8], &[u8]) {
    let length = bytes.first_chunk().and_then(body_length).map(|length| length + 5);
    length.and_then(|length| bytes.split_at_checked(length)).unwrap_or((bytes, &[]))
}

impl<'a> Request<'a> {
    /// `bytes` may be only the start of a request.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self::read(bytes).unwrap_or(Self::Other(&[]))
    }

    fn read(bytes: &'a [u8]) -> Option<Self> {
        let (first, rest) = split_first(bytes);
        let mut fields = Reader(first.get(5..)?);
        Some(match (first[0], rest) {
            (b'Q', _) => {
                let sql = fields.c_text().unwrap_or(fields.0);
                let freed = sql.strip_prefix(b"DEALLOCATE ").and_then(name);
                freed.map_or(Self::Other(sql), Self::Deallocate)
            }
            (b'P', _) => match (name(fields.c_text()?), fields.c_text(), rest) {
                (Some(name), Some(text), SYNC) => {
                    let types = fields.0.get(2..)?.to_vec();
                    Self::Prepare(name, Definition { text: text.to_vec(), types })
                }
                (_, text, _) => Self::Other(text.unwrap_or(fields.0)),
            },
            (b'B', _) => {
                let name = name(fields.c_text().filter(|it| it.is_empty()).and(fields.c_text())?)?;
                let formats = u16::from_be_bytes(fields.array()?);
                fields.take(2 * usize::from(formats))?;
                Self::Execute(name, u16::from_be_bytes(fields.array()?))
            }
            (b'C', SYNC) => Self::Close(name(fields.c_text()?.strip_prefix(b"S")?)?),
            _ => return None,
        })
    }
}

pub(super) fn is_named_parse(request: &[u8]) -> bool {
    matches!(request, [b'P', _, _, _, _, 1..=u8::MAX, ..])
}

/// Makes a [`Request::Execute`] run another statement.
pub(super) fn rename(request: &mut [u8], name: &Name) {
    request[NAME_IN_BIND..][..name.len()].copy_from_slice(name);
}

/// What a `Parse` says of its statement.
pub(super) struct Definition {
    pub text: Vec<u8>,
    /// Four bytes for each parameter.
    pub types: Vec<u8>,
}

impl Definition {
    /// The driver gives a type for each parameter that is bound, which may be others than when
    /// the statement last failed to be prepared.
    pub fn fit(&mut self, parameters: u16) {
        self.types.resize(4 * usize::from(parameters), 0);
    }

    pub fn put_parse(&self, name: &Name, out: &mut Vec<u8>) {
        let count = ((self.types.len() / 4) as u16).to_be_bytes();
        put_message(out, b'P', &[name, b"\0", &self.text, b"\0", &count, &self.types]);
    }
}
