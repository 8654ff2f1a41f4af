--TEST--
Resources are made lazily and go out oldest first, and a bad release changes nothing
--FILE--
<?php
use Async\Pool;

require __DIR__ . '/../helpers.inc';
require __DIR__ . '/async.inc';

$pool = new Pool(counting(), says('destroy'), max: 3);
counts($pool);
echo json_encode([$pool->acquire(), $pool->acquire(-1), $pool->acquire(PHP_INT_MAX), $pool->tryAcquire()]), "\n";
attempt(fn () => $pool->acquire(1));
attempt($pool->acquire(...));
attempt(fn () => $pool->acquire(-5));
$pool->release(2);
counts($pool);
foreach ([2, 4, '1', 1.0, true, null] as $stranger) {
    attempt(fn () => $pool->release($stranger));
}
counts($pool);
$pool->release(3);
$pool->release(1);
echo json_encode(takeAll($pool)), "\n";

$pool->release(3);
for ($turn = 0; $turn < 3; $turn++) {
    $pool->release($pool->acquire());
}
$pool->release(1);
echo json_encode(takeAll($pool)), "\n";
?>
--EXPECTF--
0 = 0 idle + 0 active
[1,2,3,null]
Async\TimeoutException: Operation has been cancelled by timeout
Async\PoolException: Pool #%d: %s
Async\PoolException: Pool #%d: %s
3 = 1 idle + 2 active
Async\PoolException: Resource is not checked out from this pool
Async\PoolException: Resource is not checked out from this pool
Async\PoolException: Resource is not checked out from this pool
Async\PoolException: Resource is not checked out from this pool
Async\PoolException: Resource is not checked out from this pool
Async\PoolException: Resource is not checked out from this pool
3 = 1 idle + 2 active
[2,3,1]
[3,1]
