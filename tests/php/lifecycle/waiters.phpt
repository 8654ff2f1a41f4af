--TEST--
A caller beyond maxWaiters is refused at once, and growth serves the one that waits
--EXTENSIONS--
pcntl
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$pool = new Pool(numbered(), maxSize: 1, maxWaiters: 1);
$held = $pool->acquire();
whenWaiting($pool, function () use ($pool): void {
    attempt(fn () => $pool->acquireTimeout(60_000));
    var_dump($pool->tryAcquire());
    $pool->resize(2);
});
$second = $pool->acquireTimeout(60_000);
echo "got {$second->get()->id}\n";
attempt(fn () => $pool->acquireTimeout(1));
?>
--EXPECTF--
OxPHP\Shared\CapacityException: Pool #%d has as many waiters as $maxWaiters allows (in use: 1 of 1, waiting: 1)
NULL
got 2
OxPHP\Shared\OperationTimeoutException: %s
