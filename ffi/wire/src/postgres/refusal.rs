//! Hearing whether a server refuses a login because it is full. libpq keeps only the text of that
//! error, which is in the language of the server's `lc_messages`.

use super::message::body_length;
use crate::codec::Reader;
use crate::framer::{Body, Framer, Listener};

/// An error begins with its severity, twice, and its SQLSTATE.
const START_OF_ERROR: usize = 128;

#[derive(Default)]
pub(super) struct RefusalWatch {
    framer: Framer<5>,
    heard: TooManyConnections,
}

#[derive(Clone, Copy, Default)]
struct TooManyConnections(bool);

impl RefusalWatch {
    pub fn hear(&mut self, bytes: &[u8]) {
        self.framer.feed(bytes, &mut self.heard);
    }

    /// A watch for a new stream of messages, which remembers what this one has heard.
    pub fn restarted(&self) -> Self {
        Self { framer: Framer::default(), heard: self.heard }
    }

    pub fn has_heard_refusal(&self) -> bool {
        self.heard.0
    }
}

impl Listener<5> for TooManyConnections {
    fn measure(&self, header: &[u8; 5]) -> Option<Body> {
        let wanted = if header[0] == b'E' { START_OF_ERROR } else { 0 };
        Some(Body { length: body_length(header)?, wanted })
    }

    fn hear(&mut self, _: &[u8; 5], body: &[u8], _: bool) {
        let mut fields = Reader(body);
        self.0 |= std::iter::from_fn(|| fields.c_text()).any(|field| field == b"C53300");
    }
}
