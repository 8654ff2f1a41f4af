//! Damaged texts, and huge ones.

#[path = "support/cases.rs"]
mod cases;
#[path = "support/invariants.rs"]
mod invariants;

use std::time::{Duration, Instant};

use lanepool_sql::{Dialect, scan};

const DIALECTS: [Dialect; 3] = [Dialect::Postgres, Dialect::Mysql, Dialect::Sqlite];

#[test]
fn mutated_cases_keep_the_invariants() {
    const SYNTAX: &[u8] = b"'\"`[]\\;$/*!-#\n\r\0:=?@(). \x95\xa0\xe0";
    let seeds: Vec<_> = DIALECTS.into_iter().flat_map(cases::of).map(|case| case.0).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..30_000 {
        let mut text = seeds[random.usize(..seeds.len())].clone();
        for _ in 0..random.usize(1..5) {
            let at = random.usize(..=text.len());
            let other = &seeds[random.usize(..seeds.len())];
            match random.u8(..4) {
                0 => text.insert(at, random.u8(..)),
                1 => text.insert(at, SYNTAX[random.usize(..SYNTAX.len())]),
                2 => drop(text.drain(at..random.usize(at..=text.len()))),
                _ => drop(text.splice(at..at, other[random.usize(..other.len())..].to_vec())),
            }
        }
        invariants::check(&text);
    }
}

/// Quadratic work on these would take minutes, and recursion would overflow the stack.
#[test]
fn a_megabyte_of_one_thing_is_read_in_linear_time() {
    let long_tag = format!("${}$", "a".repeat(300_000));
    for piece in ["(", "/*", "$a", "$1", "$", "a", "EXPLAIN ", "'\\", ";", "/*!1", "e'' ", "--\n"] {
        for start in ["", "SET ", &long_tag] {
            let text = start.to_owned() + &piece.repeat(1_000_000 / piece.len());
            let began = Instant::now();
            for dialect in DIALECTS {
                std::hint::black_box(scan(dialect, text.as_bytes()));
            }
            assert!(began.elapsed() < Duration::from_secs(10), "{piece}");
        }
    }
}
