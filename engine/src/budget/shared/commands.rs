//! What one member asks of all members.

use crate::sys::{AtomicU32, SeqCst};

#[derive(Clone, Copy)]
pub(crate) enum Command {
    Invalidate,
    Evict,
}

/// One member's view: how often any member has sent each command, and how often this one applied
/// it.
pub(crate) struct Commands<'a> {
    pub(super) sent: &'a [AtomicU32; 2],
    pub(super) applied: &'a [AtomicU32; 2],
}

impl Commands<'_> {
    /// The caller then broadcasts the flag `COMMANDS`.
    pub fn send(&self, command: Command) {
        self.sent[command as usize].fetch_add(1, SeqCst);
    }

    /// Runs `action` if `command` has been sent since it was last applied. Two threads may run it
    /// at once. So `action` gets a test that the other thread has not finished, which it must make
    /// between reading a slot's state and changing it: a later resource is not affected by the
    /// command.
    pub fn apply(&self, command: Command, action: impl FnOnce(&dyn Fn() -> bool)) {
        let (before, sent) = (self.applied(command), self.sent(command));
        if before != sent {
            action(&|| self.applied(command) == before);
            let _ = self.applied[command as usize].compare_exchange(before, sent, SeqCst, SeqCst);
        }
    }

    pub fn sent(&self, command: Command) -> u32 {
        self.sent[command as usize].load(SeqCst)
    }

    pub fn applied(&self, command: Command) -> u32 {
        self.applied[command as usize].load(SeqCst)
    }

    pub fn are_pending(&self) -> bool {
        [Command::Invalidate, Command::Evict].iter().any(|&it| self.sent(it) != self.applied(it))
    }
}
