//! What a pool knows of the tasks that hold its permits.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use once_cell::race::OnceBox;

use super::cycles::WaitMark;
use super::nesting::{Level, LevelMark};
use crate::sync::SegmentedVec;
use crate::sys::{NEVER, Nanos, Relaxed, SeqCst};

/// What a permit's holder tells the other tasks. Part of the shared file's format.
#[derive(Default)]
#[repr(C)]
pub(crate) struct PermitMarks {
    pub level: LevelMark,
    pub wait: WaitMark,
}

impl PermitMarks {
    /// Gives the permit to a task at `level`, or to none.
    pub fn set_level(&self, level: Option<Level>) {
        self.wait.clear();
        self.level.set(level);
    }

    /// A slot that has been granted counts as idle in the statistics, and as in use here.
    pub fn is_in_use(&self, is_idle: bool) -> bool {
        !is_idle || self.level.get(is_idle).is_some()
    }
}

#[derive(Default)]
struct Record {
    /// In a named pool the shared budget has these.
    marks: PermitMarks,
    /// The task that a lease stays with, and the generation of that lease. Relaxed: the lease is
    /// pinned, and only its own thread uses them.
    task: AtomicU32,
    generation: AtomicU64,
}

/// A `slot` argument is a slot's index. loom does not model any of this.
pub(crate) struct Holds {
    tracks_levels: AtomicBool,
    /// Half of the latest waiter's timeout. Relaxed: it is only a hint.
    patience: AtomicU64,
    /// Boxed at the first need, to keep other pools small.
    records: OnceBox<SegmentedVec<Record>>,
}

impl Default for Holds {
    fn default() -> Self {
        Self { tracks_levels: false.into(), patience: NEVER.into(), records: OnceBox::new() }
    }
}

impl Holds {
    /// Whether the pool marks each permit with its level. That never ends once it has begun.
    #[inline(always)]
    pub fn tracks_levels(&self) -> bool {
        self.tracks_levels.load(SeqCst)
    }

    pub fn track_levels(&self) {
        self.tracks_levels.store(true, SeqCst);
    }

    /// For how long a waiter can be held back, and still be served within its timeout.
    pub fn patience(&self) -> Nanos {
        self.patience.load(Relaxed)
    }

    pub fn note_timeout(&self, timeout: Nanos) {
        self.patience.store(timeout / 2, Relaxed);
    }

    fn record(&self, slot: u32) -> &Record {
        self.records.get_or_init(Box::default).get(slot)
    }

    pub fn marks(&self, slot: u32) -> &PermitMarks {
        &self.record(slot).marks
    }

    pub fn set_task(&self, slot: u32, generation: u64, task: u32) {
        let record = self.record(slot);
        record.task.store(task, Relaxed);
        record.generation.store(generation, Relaxed);
    }

    /// The task that the slot's lease of this generation stays with.
    pub fn task(&self, slot: u32, generation: u64) -> Option<u32> {
        let record = self.records.get()?.find(slot)?;
        (record.generation.load(Relaxed) == generation).then(|| record.task.load(Relaxed))
    }

    pub fn bytes(&self) -> usize {
        self.records.get().map_or(0, |it| size_of_val(it) + it.bytes())
    }

    /// A fork child's slots count their generations from 0 again.
    pub fn reset_after_fork(&self) {
        self.records.get().inspect(|records| records.reset_after_fork());
    }
}
