# shellcheck shell=bash
# configure says what is wrong with cargo.
need phpize autoconf
unpack
cd source/ffi/php || exit
phpize

printf '#!/bin/sh\necho cargo 1.65.0\n' >old-cargo
chmod +x old-cargo
refuses 'needs Rust 1.' ./configure -C CARGO="$PWD/old-cargo"

sed -i /CARGO/d config.cache
refuses 'cargo was not found' ./configure -C ac_cv_path_CARGO=no
