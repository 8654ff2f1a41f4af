//! The libFuzzer target. `make fuzz` builds and starts it.

#![no_main]

#[path = "../tests/support/mod.rs"]
mod support;

use support::harness;

/// Puts the valid inputs into the corpus, which is the last argument.
fn seed_corpus() {
    let corpus = std::env::args_os().next_back().map(std::path::PathBuf::from);
    let Some(corpus) = corpus.filter(|path| path.is_dir()) else { return };
    for (number, seed) in harness::seeds().iter().enumerate() {
        std::fs::write(corpus.join(format!("seed-{number}")), seed).unwrap();
    }
}

libfuzzer_sys::fuzz_target!(init: seed_corpus(), |input: &[u8]| {
    harness::check(input);
});
