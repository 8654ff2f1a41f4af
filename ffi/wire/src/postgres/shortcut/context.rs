//! What a statement's text means in a session: its settings, and the schema as it sees that.

use sha2::{Digest, Sha256};

use super::request::Definition;
use super::text::Traits;
use crate::postgres::greeting::Greeting;
use crate::postgres::tags::Tags;

/// Equal for statements that the server would prepare alike.
pub(super) type Key = [u8; 16];

#[derive(Default)]
enum Settings {
    /// They are as each loan finds them.
    #[default]
    Initial,
    Unknown,
    /// The digest of the server's answer.
    Known([u8; 32]),
}

#[derive(Default)]
pub(super) struct Context {
    settings: Settings,
    /// The end of the transaction may undo a change of the settings.
    has_local_settings: bool,
    has_uncommitted_schema: bool,
    /// A temporary table hides any other of its name, even from a statement that has been prepared.
    may_have_temporary: bool,
}

impl Context {
    /// Whether names mean to this session what they will to the next borrower.
    pub fn has_common_schema(&self) -> bool {
        !self.has_uncommitted_schema && !self.may_have_temporary
    }

    /// Takes the server's answer to [`CONTEXT`](crate::postgres::sql::CONTEXT).
    pub fn learn(&mut self, row: &[u8]) {
        self.settings = Settings::Known(Sha256::digest(row).into());
    }

    /// `None` if the server has to be asked first.
    pub fn key(&self, greeting: &Greeting, definition: &Definition) -> Option<Key> {
        let mut digest = Sha256::new();
        match &self.settings {
            Settings::Initial => digest.update([0; 32]),
            Settings::Unknown => return None,
            Settings::Known(answer) => digest.update(answer),
        }
        for (_, value) in greeting.parameters().filter(|it| it.0 != b"application_name") {
            digest.update(value);
            digest.update([0]);
        }
        digest.update(&definition.text);
        digest.update([0]);
        digest.update(&definition.types);
        digest.finalize().first_chunk().copied()
    }

    /// Follows each reply, and says whether a change of the schema may have been made or committed.
    pub fn review(&mut self, traits: Traits, tags: Tags, status: u8) -> bool {
        let is_idle = status == b'I';
        let may_have_ended = is_idle || tags.ends_transaction;
        let is_changed = traits.may_change_settings || tags.may_change_settings;
        if is_changed || (self.has_local_settings && may_have_ended) {
            self.settings = Settings::Unknown;
        }
        self.has_local_settings = (self.has_local_settings || is_changed) && !is_idle;
        self.may_have_temporary |= traits.may_be_temporary;

        let is_made = traits.may_change_schema || tags.may_change_schema;
        let is_committed = self.has_uncommitted_schema && may_have_ended;
        self.has_uncommitted_schema = (self.has_uncommitted_schema || is_made) && !is_idle;
        is_made || is_committed
    }
}
