--TEST--
A signal is served promptly, and does not extend the wait
--EXTENSIONS--
pcntl
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$pool = new Pool(numbered(), maxSize: 1);
$held = $pool->acquire();
$sinceStartMs = function () use (&$start) { return (hrtime(true) - $start) / 1e6; };

whenWaiting($pool, function () use (&$servedMs, $sinceStartMs) { $servedMs = $sinceStartMs(); });
$start = hrtime(true);
attempt(fn () => $pool->acquireTimeout(2000));
$endedMs = $sinceStartMs();

// The alarm rings at 1000 ms. The bounds leave room for a loaded machine.
var_dump($servedMs > 900 && $servedMs < 1700, $endedMs >= 2000 && $endedMs < 2900);
?>
--EXPECTF--
OxPHP\Shared\OperationTimeoutException: %s
bool(true)
bool(true)
