//! Holders as text, for an error's message or a log.

use std::fmt::{self, Display, Formatter};

use crate::metrics::{Activity, Holders, LeaseDetails};
use crate::types::Printable;

/// The most holders that a message lists.
const LISTED: usize = 5;

/// A path in an error's message. Frameworks retry an error whose message has a phrase such as
/// "Lost connection" or the word "deadlock", so a path must not spell one.
struct Inert<'a>(&'a [u8]);

impl Display for Inert<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let text = Printable(self.0).to_string().replace(' ', r"\x20");
        let mut written = 0;
        for (at, _) in text.to_ascii_lowercase().match_indices("deadlock") {
            write!(f, r"{}\x{:02x}", &text[written..at], text.as_bytes()[at])?;
            written = at + 1;
        }
        f.write_str(&text[written..])
    }
}

impl Display for Activity {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Idle => "idle",
            Self::InTransaction => "in a transaction",
            Self::Running => "running a statement",
        })
    }
}

impl LeaseDetails {
    /// The script, unless that is the file which took the lease.
    pub fn other_script(&self) -> Option<&[u8]> {
        self.script.as_deref().filter(|_| self.script != self.file)
    }

    /// All but the time, as in `, taken in a.php:3 (script b.php, server session 7, idle)`.
    pub fn circumstances(&self) -> String {
        self.describe(|path| Printable(path).to_string())
    }

    fn describe(&self, path: impl Fn(&[u8]) -> String) -> String {
        let site = self.file.as_ref().map(|it| format!(", taken in {}:{}", path(it), self.line));
        let facts = [
            self.other_script().map(|script| format!("script {}", path(script))),
            self.session.map(|id| format!("server session {id}")),
            self.activity.map(|activity| activity.to_string()),
        ];
        let facts: Vec<_> = facts.into_iter().flatten().collect();
        match facts.is_empty() {
            true => site.unwrap_or_default(),
            false => format!("{} ({})", site.unwrap_or_default(), facts.join(", ")),
        }
    }
}

/// As in `pid 41 for 2.5 s, taken in src/a.rs:3; pid 42; and 7 more`.
impl Display for Holders {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for (at, (holder, lease)) in self.in_use().take(LISTED).enumerate() {
            write!(f, "{}pid {}", if at > 0 { "; " } else { "" }, holder.process)?;
            if let Some(lease) = lease {
                let rest = lease.describe(|path| Inert(path).to_string());
                write!(f, " for {:.3} s{rest}", lease.held.as_secs_f64())?;
            }
        }
        match self.in_use().skip(LISTED).count() {
            0 => Ok(()),
            more => write!(f, "; and {more} more"),
        }
    }
}
