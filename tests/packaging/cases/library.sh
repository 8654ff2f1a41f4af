# shellcheck shell=bash
# The manual's commands for C. tests/c/installed has the rest.
need pkg-config
(cd "$CHECKOUT" && follow docs/c.md 'make install-lib')
export PKG_CONFIG_SYSROOT_DIR=$STAGE PKG_CONFIG_PATH=$STAGE/usr/local/lib/pkgconfig
cp "$CHECKOUT/ffi/examples/basic.c" app.c
follow docs/c.md 'cc -o shared'

LD_LIBRARY_PATH=$STAGE/usr/local/lib ./shared | grep -x '3 acquired, 1 created'
rm -r "$STAGE"
./static | grep -x '3 acquired, 1 created'
