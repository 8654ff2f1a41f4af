--TEST--
Revolt is noticed when OPcache has compiled it
--SKIPIF--
<?php
require __DIR__ . '/revolt.inc';
extension_loaded('Zend OPcache') || is_file(PHP_EXTENSION_DIR . '/opcache.so') || exit('skip OPcache is missing');
skipUnlessRunnable('Revolt');
?>
--FILE--
<?php
require __DIR__ . '/revolt.inc';

$opcache = is_file(PHP_EXTENSION_DIR . '/opcache.so') ? '-d zend_extension=opcache' : '';
$cache = __DIR__ . '/opcache';
mkdir($cache);
$script = "require '" . __DIR__ . "/revolt.inc'; require '" . __DIR__ . "/declared_late.inc';"
    . "echo opcache_is_script_cached(getenv('REVOLT_DIR') . '/src/EventLoop.php') ? 'cached' : 'not cached', PHP_EOL;";
$command = escapeshellarg(PHP_BINARY) . " -n $opcache -d opcache.enable_cli=1 -d opcache.file_update_protection=0"
    . ' -d opcache.file_cache=' . escapeshellarg($cache)
    . ' -d extension=' . escapeshellarg(getenv('LANEPOOL_EXTENSION')) . ' -r ' . escapeshellarg($script);
// The second run compiles nothing.
passthru($command);
passthru($command);
?>
--EXPECT--
not autoloaded
end
cached
not autoloaded
end
cached
