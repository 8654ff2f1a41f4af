//! Taking back what dead processes had.

use super::layout::MemberId;
use super::segment::SharedBudget;
use crate::sys::{self, Nanos, SeqCst};
use crate::types::PoolFlags;

/// Asking the kernel about a member takes about a microsecond. Beyond the first few, each member
/// puts off the next search by a hundred times that, so that all searches together take about 1 %
/// of a CPU.
const FEW: u64 = 4;
const GAP_FOR_EACH: Nanos = 100_000;
const MAX_GAP: Nanos = 50_000_000;
const LONG_GAP: Nanos = 200_000_000;

impl SharedBudget {
    /// Removes the members of dead processes, unless some member has only just looked for them.
    /// Says whether it found any.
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
        let (now, next) = (sys::now(), layout.next_reaping.load(SeqCst));
        // A time further ahead than the longest gap is from before a reboot, or another time
        // namespace.
        if next <= now + MAX_GAP && now < next + extra_gap {
            return false;
        }
        let others = layout.members().filter(|it| it.process_index() != file.process_index).count();
        let gap = ((others as u64).saturating_sub(FEW) * GAP_FOR_EACH).min(MAX_GAP);
        layout.next_reaping.store(now + gap, SeqCst);
        self.reap_now()
    }

    pub(super) fn reap_now(&self) -> bool {
        self.file.as_ref().is_some_and(|file| self.remove_members(|it| !file.is_alive(it)))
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
