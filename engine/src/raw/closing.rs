//! Keeping a permit until the peer of its connection has closed, without keeping a caller.

use std::sync::Arc;

use super::Core;
use crate::socket::{DetachedSocket, Lingering};
use crate::sync::{Inbox, wakeup};
use crate::sys::{self, Nanos};

/// The closings that other threads have left to the maintenance thread.
pub(crate) static LEFT_CLOSINGS: Inbox<Closing> = Inbox::new();

/// How long a thread waits for closings that no maintenance thread will see to.
const LONGEST_LAST_WAIT: Nanos = 1_000_000_000;

/// A connection that has been hung up, and whose peer has yet to close. It keeps its permit until
/// then.
pub(crate) struct Closing {
    core: Arc<Core>,
    permit: u32,
    /// Its peer may take very long, so no waiter counts on its permit.
    is_slow: bool,
    pub connection: Lingering,
}

impl Closing {
    pub(super) fn begin(core: &Core, permit: u32, connection: DetachedSocket) -> Self {
        // It is counted as in use before its peer can see the hang-up.
        core.budget.begin_closing(false);
        core.sockets.hang_up(&connection);
        let connection = Lingering::new(connection.socket, connection.hang_up.deadline());
        Self { core: core.share(), permit, is_slow: false, connection }
    }

    /// For a connection that has been hung up already, and whose peer is slow.
    pub(super) fn new(core: &Core, permit: u32, connection: Lingering) -> Self {
        core.budget.begin_closing(true);
        Self { core: core.share(), permit, is_slow: true, connection }
    }

    /// Frees the permit.
    pub fn finish(self) {
        self.core.sockets.note_closed(self.connection);
        self.core.budget.end_closing(self.is_slow);
        self.core.free_permit(self.permit);
        self.core.dispatch_permits();
        self.core.recheck_reserved_leases();
    }

    /// Blocks for at most [`LONGEST_LAST_WAIT`] in all, and frees the permits.
    pub fn finish_all(closings: impl IntoIterator<Item = Self>) {
        let limit = sys::now() + LONGEST_LAST_WAIT;
        for mut closing in closings {
            closing.connection.wait(limit);
            closing.finish();
        }
    }

    /// Has the maintenance thread wait for the peer. A manual clock's pool has no such thread.
    pub(super) fn leave(self) {
        if self.core.clock.is_manual() || !wakeup::ensure_running() {
            return Self::finish_all([self]);
        }
        LEFT_CLOSINGS.push(self);
        // The thread may have stopped since.
        if !wakeup::wake_if_running() {
            Self::finish_all(LEFT_CLOSINGS.take_all());
        }
    }
}
