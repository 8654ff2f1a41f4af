--TEST--
exit in the destroy callback ends the script, over an exception in flight
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$pool = new Pool(numbered(), fn ($resource) => exit("exit {$resource->id}\n"), 1);
register_shutdown_function(fn () => show($pool));
attempt(fn () => $pool->with(function () use ($pool) {
    $pool->close();
    throw new RuntimeException('in flight');
}));
echo "not reached\n";
?>
--EXPECT--
exit 1
in use 0, idle 0, waiting 0
