//! How long a link waits for its server: for the replies to the pool's own requests, and once it
//! has been hung up.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// How long the replies to the pool's own requests may take. A reset can wait for a lock, where a
/// new connection would not.
pub(crate) const LONGEST_REPLY: Duration = Duration::from_secs(5);

/// What a server may still be doing for a link.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unfinished {
    /// A ping or another question, which is no work.
    Question,
    /// A reset or a rollback.
    Reset,
    Statement,
}

impl Unfinished {
    /// How long the permit waits for the server to close.
    pub fn linger(self) -> Duration {
        match self {
            Self::Question => Duration::from_millis(250),
            Self::Reset => LONGEST_REPLY,
            Self::Statement => Duration::from_secs(30),
        }
    }
}

#[derive(Default)]
pub(crate) struct Deadlines {
    /// A shorter time than [`LONGEST_REPLY`], until the next loan begins.
    limit: Cell<Option<Duration>>,
    /// Since when a health check has known that a reply is due.
    due_since: Cell<Option<Instant>>,
    /// The only reply that is due is a question's.
    is_asking: Cell<bool>,
    has_timed_out: Cell<bool>,
    unfinished: Cell<Option<Unfinished>>,
    /// The server has ended the session, so it is about to close and has no work left.
    has_ended: Cell<bool>,
}

impl Deadlines {
    pub fn set_limit(&self, limit: Option<Duration>) {
        self.limit.set(limit.filter(|&it| it < LONGEST_REPLY));
    }

    /// The deadline of a wait for replies that begins now.
    pub fn for_replies(&self) -> Instant {
        let deadline = Instant::now() + self.limit.get().unwrap_or(LONGEST_REPLY);
        self.due_since.get().map_or(deadline, |since| deadline.min(since + LONGEST_REPLY))
    }

    pub fn note_question(&self) {
        self.is_asking.set(true);
    }

    /// For a health check that leaves replies due. Says whether they are overdue.
    pub fn note_due(&self) -> bool {
        let since = self.due_since.get().unwrap_or_else(Instant::now);
        self.due_since.set(Some(since));
        since.elapsed() >= LONGEST_REPLY
    }

    /// Whether a health check has left replies due.
    pub fn is_checking(&self) -> bool {
        self.due_since.get().is_some()
    }

    pub fn note_settled(&self) {
        self.due_since.set(None);
        self.is_asking.set(false);
    }

    /// The pool waits no longer for the replies to its own requests.
    pub fn give_up(&self, has_timed_out: bool) {
        self.has_timed_out.set(has_timed_out);
        let work = if self.is_asking.get() { Unfinished::Question } else { Unfinished::Reset };
        self.note_unfinished(work);
    }

    pub fn has_timed_out(&self) -> bool {
        self.has_timed_out.get()
    }

    /// The first cause stands, since a later one follows from it.
    pub fn note_unfinished(&self, work: Unfinished) {
        self.unfinished.set(self.unfinished.get().or(Some(work)));
    }

    pub fn note_ended(&self) {
        self.has_ended.set(true);
    }

    pub fn unfinished(&self) -> Option<Unfinished> {
        self.unfinished.get().filter(|_| !self.has_ended.get())
    }
}
