--TEST--
A blocked acquire runs signal handlers, which may release, discard, close or throw
--EXTENSIONS--
pcntl
--FILE--
<?php
require __DIR__ . '/../helpers.inc';

$pool = loudPool(1);
$held = $pool->acquire();

whenWaiting($pool, fn () => $held->release());
$held = $pool->acquireTimeout(20_000);
echo "after a release: {$held->get()->id}\n";

whenWaiting($pool, fn () => $held->discard());
$held = $pool->acquireTimeout(20_000);
echo "after a discard: {$held->get()->id}\n";

// The handler's release is granted to the waiter, which must pass it on.
whenWaiting($pool, function () use ($held) {
    $held->release();
    throw new RuntimeException('interrupted');
});
attempt(fn () => $pool->acquireTimeout(20_000));
show($pool);

$held = $pool->acquire();
whenWaiting($pool, fn () => $pool->close());
attempt(fn () => $pool->acquireTimeout(20_000));
show($pool);
?>
--EXPECTF--
after a release: 1
destroy 1
after a discard: 2
RuntimeException: interrupted
in use 0, idle 1, waiting 0
OxPHP\Shared\ClosedException: Pool #%d is closed
in use 1, idle 0, waiting 0
destroy 2
