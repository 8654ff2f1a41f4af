--TEST--
A resource whose destroy callback hit a fatal error is not destroyed or used again
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$pool = new Pool(numbered(), function ($resource) {
    announceDestroy($resource);
    fatal();
}, 2);
register_shutdown_function(function () use ($pool) {
    show($pool);
    echo $pool->acquire()->get()->id, "\n";
});
$pool->acquire();
$pool->evict();
?>
--EXPECTF--
destroy 1

Fatal error: Cannot redeclare %A
in use 1, idle 0, waiting 0
2
