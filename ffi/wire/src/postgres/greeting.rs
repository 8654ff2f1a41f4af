//! What a server tells a new session, kept up to date.

use super::message::put_message;
use crate::codec::{Reader, put_bytes};

const MOST_PARAMETERS: usize = 64;

/// An export has the index of these names in their place, and the list only grows.
const USUAL_NAMES: [&str; 15] = [
    "application_name",
    "client_encoding",
    "DateStyle",
    "default_transaction_read_only",
    "in_hot_standby",
    "integer_datetimes",
    "IntervalStyle",
    "is_superuser",
    "scram_iterations",
    "search_path",
    "server_encoding",
    "server_version",
    "session_authorization",
    "standard_conforming_strings",
    "TimeZone",
];
const OTHER_NAME: u8 = u8::MAX;

#[derive(Default)]
pub(super) struct Greeting {
    parameters: Vec<(Vec<u8>, Vec<u8>)>,
    /// The backend's pid and its cancel key. A proxy may send neither.
    pub key_data: Vec<u8>,
    /// That of the last `ReadyForQuery`, or 0 before the first.
    pub status: u8,
}

impl Greeting {
    /// Takes the body of a `ParameterStatus`. `None` if it is invalid, or one too many.
    pub fn set_parameter(&mut self, body: &[u8]) -> Option<()> {
        let mut fields = Reader(body);
        let (name, value) = (fields.c_text()?, fields.c_text()?.to_vec());
        match self.parameters.iter().position(|(known, _)| known == name) {
            Some(at) => self.parameters[at].1 = value,
            None if self.parameters.len() == MOST_PARAMETERS => return None,
            None => self.parameters.push((name.to_vec(), value)),
        }
        Some(())
    }

    /// The names and values that the server has reported.
    pub fn parameters(&self) -> &[(Vec<u8>, Vec<u8>)] {
        &self.parameters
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
            self.parameters.iter().any(|(name, value)| name == wanted && value == b"off")
        };
        is_off(b"in_hot_standby") && is_off(b"default_transaction_read_only")
    }

    /// The answer to a start-up message that needs no password.
    pub fn messages(&self) -> Vec<u8> {
        let mut out = Vec::with_capacity(1024);
        put_message(&mut out, b'R', &[&[0; 4]]);
        for (name, value) in &self.parameters {
            put_message(&mut out, b'S', &[name, b"\0", value, b"\0"]);
        }
        if !self.key_data.is_empty() {
            put_message(&mut out, b'K', &[&self.key_data]);
        }
        put_message(&mut out, b'Z', &[&[self.status]]);
        out
    }

    pub fn export(&self, out: &mut Vec<u8>) -> Option<()> {
        out.extend([self.status, self.parameters.len() as u8]);
        for (name, value) in &self.parameters {
            let index = USUAL_NAMES.iter().position(|usual| usual.as_bytes() == name);
            out.push(index.map_or(OTHER_NAME, |index| index as u8));
            if index.is_none() {
                put_bytes(out, name)?;
            }
            put_bytes(out, value)?;
        }
        put_bytes(out, &self.key_data)
    }

    pub fn import(from: &mut Reader) -> Option<Self> {
        let (status, count) = (from.byte()?, from.byte()?);
        (usize::from(count) <= MOST_PARAMETERS).then_some(())?;
        let mut parameter = || {
            let name = match from.byte()? {
                OTHER_NAME => from.bytes()?,
                index => USUAL_NAMES.get(usize::from(index))?.as_bytes(),
            };
            Some((name.to_vec(), from.bytes()?.to_vec()))
        };
        let parameters = (0..count).map(|_| parameter()).collect::<Option<_>>()?;
        Some(Self { parameters, key_data: from.bytes()?.to_vec(), status })
    }
}
