# shellcheck shell=bash
# phpize on the PHP that `make test-php85` installs.
[[ -x ${PHP85:-}/bin/php-config ]] || skip 'it needs micromamba, to install PHP 8.5'
export PHP_CONFIG=$PHP85/bin/php-config
unpack
install -D "$CHECKOUT/target/extension/liblanepool.a" source/target/extension/liblanepool.a
install_and_use_extension
