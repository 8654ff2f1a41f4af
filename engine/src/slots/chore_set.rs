//! The chores that a lane's thread has in its pool.

use crate::sys::{AtomicBool, AtomicU32, Relaxed, SeqCst};
use crate::types::Chores;

#[derive(Default)]
pub(crate) struct ChoreSet {
    /// The chores that were asked for since the thread last looked.
    requested: AtomicU32,
    /// The chores that the thread has begun, and has not found finished. Relaxed: only that thread
    /// writes it, and for any other it is only a hint.
    begun: AtomicU32,
    /// The slot index that `CLEAN_UP` has reached. Relaxed: only the lane's thread uses it.
    pub cursor: AtomicU32,
    /// The thread is in a round of health checks, and must finish it before it gets another.
    pub is_checking: AtomicBool,
}

impl ChoreSet {
    /// Adds a chore, and says whether it is a new request.
    pub fn request(&self, chore: Chores) -> bool {
        self.requested.fetch_or(chore.bits(), SeqCst) & chore.bits() == 0
    }

    #[inline]
    pub fn all(&self) -> Chores {
        Chores::from_bits_retain(self.requested.load(SeqCst)) | self.begun()
    }

    #[inline]
    pub fn begun(&self) -> Chores {
        Chores::from_bits_retain(self.begun.load(Relaxed))
    }

    /// Moves the requests to the chores that are begun, and gives those. Owner only.
    pub fn begin(&self) -> Chores {
        if self.requested.load(SeqCst) != 0 {
            let requested = Chores::from_bits_retain(self.requested.swap(0, SeqCst));
            if requested.contains(Chores::CLEAN_UP) {
                self.cursor.store(0, Relaxed);
            }
            self.begun.store((self.begun() | requested).bits(), Relaxed);
        }
        self.begun()
    }

    /// Owner only.
    pub fn finish(&self, chore: Chores) {
        self.begun.store((self.begun() - chore).bits(), Relaxed);
    }
}
