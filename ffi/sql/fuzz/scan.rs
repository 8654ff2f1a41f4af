//! The libFuzzer target. `run` builds and starts it.

#![no_main]

#[path = "../tests/support/invariants.rs"]
mod invariants;

libfuzzer_sys::fuzz_target!(|text: &[u8]| invariants::check(text));
