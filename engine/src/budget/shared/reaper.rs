//! Taking back what dead processes had.
//!
//! A *search* asks the kernel only about the processes that hold permits. A *sweep* asks about every
//! member, and follows when a search finds a death or when its own time has come. Each puts off the
//! next by an amount for each process, so that all members together spend under 2 % of a CPU.

use super::file::PoolFile;
use super::layout::{MemberId, ROOM};
use super::segment::SharedBudget;
use crate::sys::{self, Nanos, SeqCst};
use crate::types::{MAX_SHARED, PoolFlags};

/// How long some work is put off: by `each` for every process beyond the first few, up to `most`.
struct Gap {
    each: Nanos,
    most: Nanos,
}

const FEW: usize = 4;

/// Between searches. With a recovery poll's 50 ms, either is within the 250 ms that a dead holder's
/// permit may take to come back.
const FOR_MEMBERS: Gap = Gap { each: 100_000, most: 50_000_000 };
const FOR_HOLDERS: Gap = Gap { each: 175_000, most: 175_000_000 };
const BETWEEN_SWEEPS: Gap = Gap { each: 500_000, most: 2_000_000_000 };

/// What [`SharedBudget::reap_seldom`] adds.
const LONG_GAP: Nanos = 200_000_000;

impl Gap {
    fn among(&self, processes: usize) -> Nanos {
        (processes.saturating_sub(FEW) as u64 * self.each).min(self.most)
    }

    /// Whether `now` is at least `extra` past the `end` of such a gap. An end further ahead than the
    /// longest gap is from before a reboot, or from another time namespace.
    fn is_over(&self, end: Nanos, extra: Nanos, now: Nanos) -> bool {
        end > now + self.most || now >= end + extra
    }
}

impl SharedBudget {
    /// Removes the members of dead processes, unless some member has only just looked for them.
    /// Says whether it found any. In a large budget a dead member with no permit may stay for up to
    /// two seconds.
    pub fn reap(&self) -> bool {
        self.reap_after(0)
    }

    /// The same for a caller that will probably be sent a connection, and so need not look each
    /// time. If it is sent none, its recovery poll looks.
    pub fn reap_seldom(&self) -> bool {
        self.reap_after(LONG_GAP)
    }

    fn reap_after(&self, extra_gap: Nanos) -> bool {
        let (Some(file), layout) = (&self.file, self.layout()) else { return false };
        let now = sys::now();
        FOR_HOLDERS.is_over(layout.next_reaping.load(SeqCst), extra_gap, now)
            && self.search(file, now)
    }

    fn search(&self, file: &PoolFile, now: Nanos) -> bool {
        let layout = self.layout();
        let others = layout.members().filter(|it| it.process_index() != file.process_index).count();
        let gap = FOR_MEMBERS.among(others).max(FOR_HOLDERS.among(self.holders().count()));
        layout.next_reaping.store(now + gap, SeqCst);
        let is_alive = file.liveness_test(others);
        let must_sweep = BETWEEN_SWEEPS.is_over(layout.next_sweep.load(SeqCst), 0, now)
            || !self.holders().all(&is_alive);
        if must_sweep {
            layout.next_sweep.store(now + BETWEEN_SWEEPS.among(others), SeqCst);
        }
        self.remove_members(|process| must_sweep && !is_alive(process))
    }

    /// The process index of each other process that holds a permit, once.
    fn holders(&self) -> impl Iterator<Item = u32> {
        let mut seen = [0u64; (MAX_SHARED as usize).div_ceil(64)];
        let processes = self.layout().held_permits().map(|permit| permit.holder.process_index());
        processes.filter(|&process| process != self.process_index()).filter(move |&process| {
            let (word, bit) = (&mut seen[process as usize / 64], 1 << (process % 64));
            std::mem::replace(word, *word | bit) & bit == 0
        })
    }

    /// Sweeps, whenever the last sweep was.
    pub(super) fn reap_now(&self) -> bool {
        let is_alive = self.file.as_ref().map(|file| file.liveness_test(ROOM));
        is_alive.is_some_and(|is_alive| self.remove_members(|process| !is_alive(process)))
    }

    /// Removes the members whose process index `is_dead`. An id is made only while its process
    /// index is locked, and is read here before the lock is tested. So the members of the next
    /// process with that index are never taken for dead.
    pub(super) fn remove_members(&self, is_dead: impl Fn(u32) -> bool) -> bool {
        let (layout, mut any) = (self.layout(), false);
        for index in layout.member_indices() {
            // Taking the index over first keeps a slow reaper from clearing the index's next
            // member.
            if let word @ 1.. = layout.ids[index].load(SeqCst)
                && is_dead(MemberId(word).process_index())
                && let own = self.new_id(index).0
                && layout.ids[index].compare_exchange(word, own, SeqCst, SeqCst).is_ok()
            {
                self.clear_member(index);
                any = true;
            }
        }
        any |= self.free_orphaned_permits();
        if any {
            // The process may have died half-way through a broadcast.
            self.broadcast(PoolFlags::FROM_MEMBERS, None);
            self.distribute(None);
        }
        any
    }

    /// Frees a member index. Only the index's owner may call this.
    pub(super) fn clear_member(&self, index: usize) {
        let layout = self.layout();
        layout.demands[index].store(0, SeqCst);
        layout.max_sizes[index].store(0, SeqCst);
        layout.ids[index].store(0, SeqCst);
    }

    /// Frees the permits that name a former member, and says whether there were any.
    pub(super) fn free_orphaned_permits(&self) -> bool {
        let layout = self.layout();
        let orphans = layout.held_permits().filter(|permit| !layout.is_member(permit.holder));
        orphans.filter(|permit| layout.swap_permit(permit.index, permit.word, 0)).count() > 0
    }
}
