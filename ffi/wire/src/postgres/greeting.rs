//! What a server tells a new session, kept up to date.

use super::message::put_message;
use crate::codec::{Reader, put_bytes};

const MOST_PARAMETERS: usize = 64;

#[derive(Default)]
pub(super) struct Greeting {
    /// Each name and then its value, both with a NUL. One block is cheap to export for each loan.
    parameters: Vec<u8>,
    /// The backend's pid and its cancel key. A proxy may send neither.
    pub key_data: Vec<u8>,
    /// That of the last `ReadyForQuery`, or 0 before the first.
    pub status: u8,
}

impl Greeting {
    /// Takes the body of a `ParameterStatus`. `None` if it is invalid, or one too many.
    pub fn set_parameter(&mut self, body: &[u8]) -> Option<()> {
        let mut fields = Reader(body);
        let (name, value) = (fields.c_text()?, fields.c_text()?);
        let size = |(name, value): (&[u8], &[u8])| name.len() + value.len() + 2;
        let old_size = self.parameters().find(|it| it.0 == name).map(size);
        (old_size.is_some() || self.parameters().count() < MOST_PARAMETERS).then_some(())?;
        let start: usize = self.parameters().take_while(|it| it.0 != name).map(size).sum();
        let new = body[..size((name, value))].iter().copied();
        self.parameters.splice(start..start + old_size.unwrap_or(0), new);
        Some(())
    }

    /// The names and values that the server has reported.
    pub fn parameters(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        let mut fields = Reader(&self.parameters);
        std::iter::from_fn(move || fields.c_text().zip(fields.c_text()))
    }

    /// The backend's, unless a proxy has made one up.
    pub fn pid(&self) -> Option<i32> {
        self.key_data.first_chunk().copied().map(i32::from_be_bytes)
    }

    pub fn major_version(&self) -> Option<u32> {
        let (_, version) = self.parameters().find(|it| it.0 == b"server_version")?;
        str::from_utf8(version.split(|byte| !byte.is_ascii_digit()).next()?).ok()?.parse().ok()
    }

    pub fn cancel_key_length(&self) -> usize {
        self.key_data.len().saturating_sub(4)
    }

    pub fn is_in_transaction(&self) -> bool {
        self.status != b'I'
    }

    /// Whether the server has reported that transactions may write unless they ask not to.
    pub fn is_writable(&self) -> bool {
        let is_off = |wanted: &[u8]| {
            self.parameters().any(|(name, value)| name == wanted && value == b"off")
        };
        is_off(b"in_hot_standby") && is_off(b"default_transaction_read_only")
    }

    /// The answer to a start-up message that needs no password.
    pub fn messages(&self) -> Vec<u8> {
        let mut out = Vec::with_capacity(1024);
        put_message(&mut out, b'R', &[&[0; 4]]);
        for (name, value) in self.parameters() {
            put_message(&mut out, b'S', &[name, b"\0", value, b"\0"]);
        }
        if !self.key_data.is_empty() {
            put_message(&mut out, b'K', &[&self.key_data]);
        }
        put_message(&mut out, b'Z', &[&[self.status]]);
        out
    }

    pub fn export(&self, out: &mut Vec<u8>) -> Option<()> {
        out.push(self.status);
        out.extend(u16::try_from(self.parameters.len()).ok()?.to_le_bytes());
        out.extend_from_slice(&self.parameters);
        put_bytes(out, &self.key_data)
    }

    pub fn import(from: &mut Reader) -> Option<Self> {
        let (status, length) = (from.byte()?, u16::from_le_bytes(from.array()?));
        let parameters = from.take(length.into())?.to_vec();
        Some(Self { parameters, key_data: from.bytes()?.to_vec(), status })
    }
}
