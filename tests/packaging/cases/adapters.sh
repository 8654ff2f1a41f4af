# shellcheck shell=bash
# Composer installs the adapters from a path, and its autoloader serves Doctrine.
need composer
[[ -f /usr/share/php/Doctrine/DBAL/autoload.php ]] || skip "it needs Debian's php-doctrine-dbal"
unpack
source=$PWD/source
mkdir app
cd app || exit
echo '{"repositories": {"packagist.org": false}}' >composer.json

composer() {
    php_with "$extension" -d include_path=/usr/share/php "$(type -P composer)" "$@"
}

extension=$(built_extension)
follow docs/frameworks.md 'composer require' "$source"
prints 'Lanepool\PDO 42' php_with "$extension" -d include_path=/usr/share/php "$APPS/doctrine.php"

extension=
refuses ext-lanepool composer check-platform-reqs
