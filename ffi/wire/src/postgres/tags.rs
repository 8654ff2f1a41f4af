//! What the tags of a reply say that its statements did.

#[derive(Clone, Copy, Default)]
pub(super) struct Tags {
    /// Whether the transaction surely has a snapshot, if a tag has shown that or the opposite.
    pub has_snapshot: Option<bool>,
    /// A transaction has ended, or has gone back to a savepoint.
    pub ends_transaction: bool,
    pub may_change_schema: bool,
    pub may_change_settings: bool,
    pub may_prepare: bool,
    pub deallocates_one: bool,
    pub deallocates_all: bool,
}

impl Tags {
    /// How much of a `CommandComplete` [`hear`](Self::hear) needs.
    pub const LONGEST: usize = 16;

    pub fn hear(&mut self, tag: &[u8]) {
        let mut words = tag.split(|&byte| byte == b' ' || byte == 0);
        match (words.next().unwrap_or_default(), words.next().unwrap_or_default()) {
            (b"SELECT" | b"INSERT" | b"UPDATE" | b"DELETE" | b"MERGE", _) => {
                self.has_snapshot = Some(true);
            }
            (b"COMMIT" | b"ROLLBACK", _) | (b"PREPARE", b"TRANSACTION") => {
                (self.has_snapshot, self.ends_transaction) = (Some(false), true);
            }
            (
                b"ALTER" | b"CREATE" | b"DROP" | b"GRANT" | b"REVOKE" | b"IMPORT" | b"REASSIGN",
                _,
            ) => {
                self.may_change_schema = true;
            }
            (b"DO", _) => {
                (self.may_change_schema, self.may_change_settings) = (true, true);
                self.may_prepare = true;
            }
            (b"DISCARD", b"ALL") => (self.may_change_settings, self.deallocates_all) = (true, true),
            (b"SET" | b"RESET" | b"CALL", _) => self.may_change_settings = true,
            (b"PREPARE", _) => self.may_prepare = true,
            (b"DEALLOCATE", b"ALL") => self.deallocates_all = true,
            (b"DEALLOCATE", _) => self.deallocates_one = true,
            _ => {}
        }
    }
}
