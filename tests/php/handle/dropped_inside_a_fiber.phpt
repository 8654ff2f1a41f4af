--TEST--
The destroy callback of a dropped handle cannot suspend, and the permit returns
--INI--
log_errors=1
error_log=
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$pool = new Pool(numbered(), fn () => Fiber::suspend(), 1);
$fiber = new Fiber(function () use ($pool) {
    $handle = $pool->acquire();
    $pool->close();
    unset($handle);
    show($pool);
});
$fiber->start();
var_dump($fiber->isTerminated());
?>
--EXPECTF--
Lanepool: the destroy callback of pool #%d threw FiberError: %s
in use 0, idle 0, waiting 0
bool(true)
