# shellcheck shell=bash
# `make install`, for the extension and the command.
make -C "$CHECKOUT" install
prints '42 42 42' php_with "$(staged_extension)" "$APPS/pools.php"
use_command "$(staged_extension)"
