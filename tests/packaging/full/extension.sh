# shellcheck shell=bash
# phpize from a bare archive, so that make runs cargo.
unpack
install_and_use_extension
