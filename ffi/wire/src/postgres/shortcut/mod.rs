//! Fewer round trips for pdo_pgsql.
//!
//! That driver prepares a statement in its first `execute()`, runs it at once, and deallocates it
//! when it is freed. It waits for each reply. The shortcut answers the first and the last of those
//! requests itself, and sends them with the request that follows. With a cache, a statement that
//! the server still has is not prepared again.
//!
//! It lies between the [`Conversation`] and the server: that hears only what the handle does.

mod cache;
mod context;
mod exchange;
mod replies;
mod request;
mod requests;
mod statements;
mod text;

use std::ffi::CString;

use self::cache::Cache;
use self::context::Context;
use self::exchange::Exchange;
pub use self::request::REPEATED_STATEMENT;
use self::statements::Statements;
use self::text::Traits;
use super::conversation::Conversation;
use crate::Terms;
use crate::codec::Reader;
use crate::output::Output;
use crate::words::mentions;

/// A statement's text, and the error that points into it.
struct Failure {
    text: Vec<u8>,
    error: Vec<u8>,
}

/// A request whose reply has not ended.
#[derive(Clone, Copy, Default)]
struct Running {
    traits: Traits,
    /// It is the driver's own `DEALLOCATE`.
    is_freeing: bool,
}

#[derive(Default)]
pub(super) struct Shortcut {
    terms: Option<Terms>,
    statements: Statements,
    context: Context,
    /// The start of the handle's next request, and the kind of its last message.
    request: Vec<u8>,
    last_kind: u8,
    running: Option<Running>,
    exchange: Exchange,
    /// The start of the server's next message.
    reply: Vec<u8>,
    failure: Option<Failure>,
    has_snapshot: bool,
}

impl Shortcut {
    pub fn set_terms(&mut self, terms: Option<Terms>) {
        self.terms = terms;
    }

    pub fn takes_requests(&self) -> bool {
        self.terms.as_ref().is_some_and(|terms| terms.is_pdo)
    }

    pub fn takes_replies(&self) -> bool {
        !self.exchange.due.is_empty()
    }

    pub fn is_at_rest(&self) -> bool {
        self.request.is_empty() && self.running.is_none() && !self.takes_replies()
    }

    pub fn failed_statement(&self) -> Option<CString> {
        CString::new(&self.failure.as_ref()?.text[..]).ok()
    }

    fn cache_size(&self) -> usize {
        self.terms.as_ref().filter(|terms| terms.is_pdo).map_or(0, |terms| terms.cache_size)
    }

    /// Hears bytes of the server's that the handle reads.
    pub fn hear_server(&mut self, heard: &mut Conversation, bytes: &[u8]) {
        heard.hear_server(bytes);
        let (Some(mut tags), Some(terms)) = (heard.server.take_tags(), &self.terms) else { return };
        let Running { traits, is_freeing } = self.running.take().unwrap_or_default();
        tags.deallocates_one &= !is_freeing;
        self.has_snapshot =
            tags.has_snapshot.unwrap_or(self.has_snapshot) && heard.status() == b'T';
        self.statements.review(tags);
        if self.context.review(traits, tags, heard.status()) {
            terms.pool.note_schema_change();
        }
    }

    /// Gives the handle bytes of the server's.
    fn pass_on(&mut self, heard: &mut Conversation, bytes: &[u8], out: &mut Output) {
        self.hear_server(heard, bytes);
        out.to_handle.extend(bytes);
    }

    /// Forgets the loan, and says whether the reset has to keep the cache's statements. If so, this
    /// closes the others.
    pub fn reset(&mut self, setup: &[Vec<u8>], out: &mut Vec<u8>) -> bool {
        let size = self.cache_size();
        let Self { mut statements, mut exchange, .. } = std::mem::take(self);
        statements.end_loan(size);
        let keeps_statements = !statements.cache.is_empty()
            && !statements.may_have_others
            && !setup.iter().any(|sql| mentions(sql, "prepare"));
        if keeps_statements {
            exchange.close(statements.unused, out);
            self.statements.cache = statements.cache;
        }
        keeps_statements
    }

    pub fn export(&self, out: &mut Vec<u8>) -> Option<()> {
        self.statements.cache.export(out)
    }

    pub fn import(from: &mut Reader) -> Option<Self> {
        let statements = Statements { cache: Cache::import(from)?, ..Statements::default() };
        Some(Self { statements, ..Self::default() })
    }
}
