//! How values look in a terminal.

use std::time::Duration;

use comfy_table::{CellAlignment, Table, presets};
use lanepool::observe::{Holder, LeaseDetails, Printable, Snapshot};

/// The first `words` columns are aligned left, and the others right.
pub fn table(head: &[&str], words: usize, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(head).add_rows(rows);
    for (at, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if at < words {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    table.trim_fmt()
}

#[macro_export]
/// A row of anything that can be shown.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}

pub fn name(pool: &Snapshot) -> String {
    Printable(pool.name.as_deref().unwrap_or_default()).to_string()
}

pub fn by_name(pools: &[Snapshot]) -> Vec<&Snapshot> {
    let mut pools: Vec<_> = pools.iter().collect();
    pools.sort_by_key(|pool| &pool.name);
    pools
}

pub fn time(time: Duration) -> String {
    let (amount, unit) = match time.as_secs_f64() {
        0.0 => return "0".into(),
        seconds @ ..0.001 => (seconds * 1e6, "us"),
        seconds @ ..1.0 => (seconds * 1e3, "ms"),
        seconds => (seconds, "s"),
    };
    format!("{amount:.*}{unit}", usize::from(amount < 9.95))
}

pub fn longest_wait(pool: &Snapshot) -> String {
    pool.waiters.first().map_or("-".into(), |waiters| time(waiters.longest))
}

pub fn holders(pool: &Snapshot) -> impl Iterator<Item = (&Holder, Option<&LeaseDetails>)> {
    pool.holders.iter().zip(pool.leases.iter().map(Option::as_ref))
}

/// The columns of [`lease`].
pub const LEASE: [&str; 5] = ["HELD", "SESSION", "ACTIVITY", "TAKEN IN", "SCRIPT"];

pub fn lease(lease: Option<&LeaseDetails>) -> Vec<String> {
    let cells = lease.map(|it| {
        [
            Some(time(it.held)),
            it.session.map(|id| id.to_string()),
            it.activity.map(|activity| activity.name().into()),
            it.file.as_ref().map(|file| format!("{}:{}", Printable(file), it.line)),
            it.script.as_ref().map(|script| Printable(script).to_string()),
        ]
    });
    cells.unwrap_or_default().map(|cell| cell.unwrap_or("-".into())).into()
}
