# shellcheck shell=bash
# The stubs, read as plain PHP, declare just what the extension does.
php_with "$(built_extension)" "$APPS/declarations.php" >extension.txt
php_with '' "$APPS/declarations.php" "$CHECKOUT"/ffi/php/stubs/*.stub.php >stubs.txt
grep -F 'OxPHP\Shared\Pool::withTimeout' stubs.txt
diff extension.txt stubs.txt
