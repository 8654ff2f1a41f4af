--TEST--
A child has a maintenance thread of its own
--EXTENSIONS--
pcntl
--FILE--
<?php
require __DIR__ . '/../helpers.inc';

$pool = loudPool(1, 20);
$held = $pool->acquire();
inChild(function () use ($pool): void {
    $pool->acquire();
    for ($round = 0; $round < 3000 && $pool->stats()->size() > 0; $round++) {
        usleep(10_000);
    }
    show($pool);
});
?>
--EXPECT--
destroy 2
in use 0, idle 0, waiting 0
child ended
destroy 1
