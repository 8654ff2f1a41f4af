# shellcheck shell=bash
# A program depends on the repository.
new_rust_app
cd app || exit
follow docs/rust.md 'cargo add' "$ORIGIN"
prints '400 leases, within the cap' cargo run -q
grep -F 'source = "git+file://' Cargo.lock
