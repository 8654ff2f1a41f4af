# shellcheck shell=bash
cd "$CHECKOUT" || exit

# This suite is a part of `make test`, which therefore need only exist.
make() {
    if [[ $1 == test ]]; then
        command make help | grep '^make test '
    else
        command make "$@"
    fi
}

output=$(
    set -e
    # EXAMPLE README.md: make demo
)
grep 'sum of squares: 338350' <<<"$output"
