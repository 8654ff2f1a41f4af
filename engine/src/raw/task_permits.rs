//! The permits that an acquire's task holds, in all of its thread's pools.

use super::op::Op;
use super::{Core, worker};
use crate::policy::{Level, TOP};
use crate::slots::{Kind, Slot, SlotFlags, State};

/// Calls `visit` for each permit that cannot come back while `op` waits: those of its task, or if
/// it blocks, those of its thread. A lease that another thread may return does not count.
pub(super) fn for_each(op: &Op, mut visit: impl FnMut(&Core, &Slot)) {
    let is_held = |core: &Core, slot: &Slot, state: State| match state.kind() {
        Kind::Leased if op.is_polled => {
            core.holds.task(slot.index, state.generation()) == Some(op.origin)
        }
        Kind::Leased | Kind::Creating | Kind::Checking => {
            !op.is_polled && !state.has(SlotFlags::CHORE)
        }
        _ => false,
    };
    worker::for_each_pool(|core, lane| {
        for slot in core.slots.iter().take_while(|_| core.config.knows_holders()) {
            let state = slot.state();
            if state.lane() == lane.index && is_held(core, slot, state) {
                visit(core, slot);
            }
        }
    });
}

/// The level of an acquire. A polled one that names no task is of level 0.
#[inline(never)]
pub(super) fn level(op: &Op) -> Level {
    let (mut count, mut highest): (Level, Option<Level>) = (0, None);
    if !op.is_polled || op.origin != 0 {
        for_each(op, |core, slot| {
            (count, highest) = (count.saturating_add(1), highest.max(core.levels().of(slot)));
        });
    }
    count.max(highest.map_or(0, |level| level + 1)).min(TOP)
}
