//! Slots: the records of a pool's resources, and the per-thread lanes that keep the idle ones.
//!
//! A slot belongs to whoever last won a compare-and-swap on its state word. A lane only helps to
//! find a slot. So any thread can mark a slot where it lies, and a second release always fails.

mod bias;
mod cells;
mod chore_set;
mod idle;
mod lane;
mod lanes;
mod records;
mod slot;
mod state;
mod table;

pub(crate) use self::lane::{Lane, Returned};
pub(crate) use self::slot::{Freshness, Slot, SlotClaim};
pub(crate) use self::state::{Kind, NO_LANE, SlotFlags, State, Tag};
pub(crate) use self::table::SlotTable;
