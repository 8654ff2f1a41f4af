# shellcheck shell=bash
# cargo verifies the package, and the manual's examples pass from inside it.
package_crate
cd crate || exit
CARGO_PROFILE_TEST_DEBUG=0 cargo test --doc | tee ../doctests.txt
grep 'Manual .* ok$' ../doctests.txt
