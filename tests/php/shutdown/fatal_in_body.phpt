--TEST--
Leases that a fatal error cut short are never reused, and the destroy callback is skipped
--FILE--
<?php
require __DIR__ . '/../helpers.inc';

$pool = loudPool(3);
$released = $pool->acquire();
$dropped = $pool->acquire();
register_shutdown_function(function () use ($pool) {
    $GLOBALS['released']->release();
    unset($GLOBALS['dropped']);
    // The body's resource is still open in the abandoned frame, so it keeps its permit.
    show($pool);
    echo $pool->with(fn ($resource) => $resource->id), "\n";
    echo $pool->with(fn ($resource) => $resource->id), "\n";
});
$pool->with(fn () => fatal());
?>
--EXPECTF--
Fatal error: Cannot redeclare %A
in use 1, idle 0, waiting 0
4
4
