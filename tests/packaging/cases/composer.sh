# shellcheck shell=bash
# Both composer.json files are valid, and the root one leads PIE to the extension.
need composer
unpack
composer validate --strict source/adapters/composer.json
cd source || exit

# An old Composer does not know `php-ext`, and takes that for a reason not to publish.
if ! report=$(composer validate --strict 2>&1); then
    prints '- The property php-ext is not defined and the definition does not allow additional properties' \
        grep '^- ' <<<"$report"
    composer validate --strict --no-check-publish
fi

# shellcheck disable=SC2016 # PHP's variables
prints "php-ext $(version)" php_with "$(built_extension)" -r '
    ["type" => $type, "php-ext" => $keys] = json_decode(file_get_contents("composer.json"), true);
    is_file($keys["build-path"] . "/config.m4") || exit(1);
    echo $type, " ", phpversion($keys["extension-name"]);'
