--TEST--
A wait that a child inherits ends there, and goes on in the parent
--EXTENSIONS--
pcntl
--FILE--
<?php
require __DIR__ . '/../helpers.inc';

$pool = loudPool(1);
$held = $pool->acquire();
$isChild = false;
whenWaiting($pool, function () use ($held, &$isChild): void {
    $isChild = forked();
    $held->release();
});
attempt(fn () => $pool->acquireTimeout(60_000));
echo $isChild ? 'child' : 'parent', ' got ', $pool->acquire()->get()->id, "\n";
?>
--EXPECTF--
OxPHP\Shared\SharedException: Pool #%d: this acquire belongs to the parent process
child got 2
destroy 2
child ended
nothing thrown
parent got 1
destroy 1
