//! Reading a pool that goes on working.

use std::time::Duration;

use super::slot::Kind;
use super::{Core, worker};
use crate::observe::{Holder, Holding, Snapshot, Waiters};
use crate::sys::{Relaxed, SeqCst};
use crate::{Scope, Stats};

impl Core {
    /// Leases that nobody had to wait for.
    fn unqueued(&self) -> u64 {
        match self.member() {
            Some(member) => member.ledger.unqueued(),
            None => self.slots.iter().map(|slot| slot.own_meter.uses()).sum(),
        }
    }

    /// The engine's memory for this pool, without its ledger.
    pub(crate) fn bytes(&self) -> usize {
        size_of::<Self>() + self.slots.bytes() + self.lanes.bytes() + self.queue.bytes()
    }

    /// The id of its ledger, without joining one.
    pub(crate) fn ledger_id(&self) -> Option<u64> {
        self.member().map(|member| member.ledger.id)
    }

    pub(crate) fn is_dismissed(&self) -> bool {
        self.dismissed.load(SeqCst)
    }

    /// The gauges and counters, which are exact at rest. A named pool counts all its members.
    pub fn stats(&self) -> Stats {
        self.reach_budget();
        self.member().map(|member| member.ledger.sweep());
        let mut stats = Stats {
            max_size: self.budget.read().1,
            waiting: self.queue.waiting(),
            in_use: self.closing.load(Relaxed),
            breaker: self.breaker_state(),
            bytes: self.bytes(),
            ..self.tally().read(self.unqueued())
        };
        let mine = worker::lane_of(self).map(|lane| lane.index);
        for state in self.slots.iter().map(|slot| slot.state()) {
            match holding(state.kind()) {
                Some(Holding::Idle) => {
                    let is_pinned = !self.portable && state.kind() != Kind::Reserved;
                    stats.idle += 1;
                    stats.idle_elsewhere += u32::from(is_pinned && Some(state.lane()) != mine);
                }
                Some(_) => stats.in_use += 1,
                None => {}
            }
        }
        if let Some(member) = self.member() {
            member.widen(&mut stats);
        }
        stats
    }

    /// The statistics, with the times and who holds what.
    pub fn snapshot(&self) -> Snapshot {
        self.reach_budget();
        if let Some(member) = self.member() {
            let mut snapshot = member.ledger.snapshot();
            snapshot.stats.bytes += self.bytes();
            return snapshot;
        }
        let (stats, process) = (self.stats(), std::process::id());
        let holders = self.slots.iter().filter_map(|slot| {
            let holding = holding(slot.state().kind())?;
            Some(Holder { process, thread: slot.own_meter.thread(), holding })
        });
        let waiters = self.queue.head().map(|(_, oldest)| Waiters {
            process,
            count: stats.waiting,
            longest: Duration::from_nanos(self.now().saturating_sub(oldest.since)),
        });
        let (wait_times, create_times) = self.tally().times(self.unqueued());
        Snapshot {
            id: self.entry.id,
            name: None,
            scope: Scope::Process,
            portable: self.portable,
            members: 1,
            holders: holders.collect(),
            waiters: waiters.into_iter().collect(),
            stats,
            wait_times,
            create_times,
        }
    }
}

fn holding(kind: Kind) -> Option<Holding> {
    match kind {
        Kind::Vacant | Kind::Promised | Kind::Revoked => None,
        _ if kind.looks_idle() => Some(Holding::Idle),
        _ => Some(Holding::InUse),
    }
}
