//! The statements that a session keeps prepared during one loan. A reset drops them all.

use std::collections::BTreeMap;

use super::packet;
use crate::lru::Lru;

/// The server's number for a statement.
pub(super) type Id = [u8; 4];

/// A statement, and all that the server said as it prepared it.
pub(super) struct Prepared {
    pub text: Vec<u8>,
    pub reply: Vec<u8>,
}

impl Prepared {
    /// `None` unless the reply is a whole success, without warnings.
    fn id(&self) -> Option<Id> {
        let &[_, _, _, 1, 0, a, b, c, d, c0, c1, p0, p1, _, 0, 0, ..] = &self.reply[..] else {
            return None;
        };
        // Each list of definitions ends with an EOF.
        let packets = |count: u16| usize::from(count) + usize::from(count > 0);
        let mut rest = &self.reply[..];
        for _ in 0..=packets(u16::from_le_bytes([c0, c1])) + packets(u16::from_le_bytes([p0, p1])) {
            rest.split_off(..4 + packet::length(rest.first_chunk()?))?;
        }
        rest.is_empty().then_some([a, b, c, d])
    }
}

/// Each method that lets go of a statement adds it to `unused`, for the caller to close.
#[derive(Default)]
pub(super) struct Cache {
    /// By their text: those that the handle has closed, and their replies.
    idle: Lru<Vec<u8>, (Id, Vec<u8>)>,
    /// The handle's open statements that change only rows. `None` for one that is not to be kept.
    open: BTreeMap<Id, Option<Prepared>>,
}

impl Cache {
    pub fn has_open(&self, id: Id) -> bool {
        self.open.contains_key(&id)
    }

    /// Takes note of a statement that the handle has tried to prepare.
    pub fn open(&mut self, prepared: Prepared) {
        prepared.id().map(|id| self.open.insert(id, Some(prepared)));
    }

    /// Gives the handle a statement that it has closed before, and the reply for that.
    pub fn reopen(&mut self, text: Vec<u8>) -> Result<&[u8], Vec<u8>> {
        let Some((id, reply)) = self.idle.remove(&text) else { return Err(text) };
        Ok(&self.open.entry(id).or_default().insert(Prepared { text, reply }).reply)
    }

    pub fn disqualify(&mut self, id: Id) {
        self.open.entry(id).and_modify(|it| *it = None);
    }

    /// Keeps the statement if it can, and at most `size` in all.
    pub fn close(&mut self, id: Id, size: usize, unused: &mut Vec<Id>) {
        let Some(Some(Prepared { text, reply })) = self.open.remove(&id) else {
            return unused.push(id);
        };
        unused.extend(self.idle.remove(&text).map(|it| it.0));
        self.idle.insert(text, (id, reply));
        unused.extend(self.idle.shrink_to(size).map(|it| it.0));
    }

    pub fn clear(&mut self, unused: &mut Vec<Id>) {
        unused.extend(self.idle.shrink_to(0).map(|it| it.0));
        self.open.values_mut().for_each(|it| *it = None);
    }
}
