//! Prints the time that a scan of a short SELECT takes, as the best of many rounds.

use std::hint::black_box;
use std::time::Instant;

use lanepool_sql::{Dialect, scan};

const TEXT: &[u8] = b"SELECT id, name, email FROM users WHERE id = ? AND active = 1";
const SCANS: u32 = 2_000;

fn main() {
    for dialect in [Dialect::Postgres, Dialect::Mysql, Dialect::Sqlite] {
        let round = |_| {
            let start = Instant::now();
            for _ in 0..SCANS {
                black_box(scan(black_box(dialect), black_box(TEXT)));
            }
            start.elapsed() / SCANS
        };
        println!("{dialect:?}: {:?}", (0..500).map(round).min().unwrap_or_default());
    }
}
