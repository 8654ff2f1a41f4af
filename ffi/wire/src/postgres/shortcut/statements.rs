//! The statements that a handle believes it has prepared, and what the server has in their place.

use std::collections::BTreeMap;

use super::cache::{Cache, Serial};
use super::request::{Definition, Name};
use super::text::Traits;
use crate::postgres::tags::Tags;

pub(super) enum State {
    /// Nothing: it has yet to run, or has failed to be prepared.
    Unprepared(Definition),
    /// A statement of the same name.
    Own,
    /// One of the cache's, which it keeps to, as it would to its own.
    Cached(Serial),
}

pub(super) struct Statement {
    pub state: State,
    pub traits: Traits,
}

/// A request about a name that is not known here is left to the server.
#[derive(Default)]
pub(super) struct Statements {
    pub known: BTreeMap<Name, Statement>,
    pub cache: Cache,
    /// Those that are closed with the next request.
    pub unused: Vec<Name>,
    /// The server may have statements that are not known here.
    pub may_have_others: bool,
}

impl Statements {
    pub fn define(&mut self, name: Name, definition: Definition, traits: Traits) {
        self.free(&name);
        self.known.insert(name, Statement { state: State::Unprepared(definition), traits });
    }

    /// Notes that the server has prepared it, as one of the cache's or under its own name.
    pub fn settle(&mut self, name: &Name, serial: Option<Serial>) {
        if let Some(statement) = self.known.get_mut(name) {
            statement.state = serial.map_or(State::Own, State::Cached);
            serial.inspect(|&serial| self.cache.pin(serial));
        }
    }

    /// Says whether the server had prepared it. `None` if it is not known.
    pub fn free(&mut self, name: &Name) -> Option<bool> {
        match self.known.remove(name)?.state {
            State::Unprepared(_) => return Some(false),
            State::Own => self.unused.push(*name),
            State::Cached(serial) => self.cache.unpin(serial, &mut self.unused),
        }
        Some(true)
    }

    /// Follows each reply. The server has to answer for a statement that the program may have
    /// deallocated itself, since the error would end a transaction.
    pub fn review(&mut self, tags: Tags) {
        if tags.deallocates_all {
            self.known.retain(|_, it| matches!(it.state, State::Unprepared(_)));
            self.cache = Cache::default();
        } else if tags.deallocates_one {
            self.known.retain(|_, it| !matches!(it.state, State::Own));
        }
        self.may_have_others |= tags.may_prepare || tags.deallocates_one;
    }

    /// Frees the handle's statements, and leaves at most `size` in the cache.
    pub fn end_loan(&mut self, size: usize) {
        while let Some((&name, _)) = self.known.first_key_value() {
            self.free(&name);
        }
        self.cache.shrink_to(size, &mut self.unused);
    }
}
