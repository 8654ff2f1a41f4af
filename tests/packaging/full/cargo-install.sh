# shellcheck shell=bash
# The command, as docs/monitoring.md installs it with cargo.
unpack
(cd source && cargo install --locked --path engine --features cli)
use_command "$(built_extension)"
