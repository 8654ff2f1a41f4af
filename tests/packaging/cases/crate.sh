# shellcheck shell=bash
# What `cargo package` makes is whole, and a program can depend on it.
package_crate --no-verify
for file in README.md LICENSE-MIT LICENSE-APACHE; do
    cmp "crate/$file" "$CHECKOUT/$file"
done

new_rust_app
cd app || exit
cargo add lanepool --path ../crate
prints '400 leases, within the cap' cargo run -q
