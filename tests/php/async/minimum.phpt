--TEST--
The constructor makes the minimum, and passes on the first exception of the factory
--FILE--
<?php
use Async\Pool;

require __DIR__ . '/../helpers.inc';
require __DIR__ . '/async.inc';

$pool = new Pool(counting(), says('destroy'), beforeAcquire: says('check'), beforeRelease: says('return', 1), min: 2);
counts($pool);
$pool->release($pool->acquire());
echo "-- no refill without a health check\n";
Lanepool\maintain();
counts($pool);
unset($pool);

$next = counting();
chain(fn () => new Pool(function () use ($next): int {
    echo 'make ', $id = $next(), "\n";
    return $id < 3 ? $id : throw new RuntimeException("factory $id");
}, says('destroy'), min: 5));

echo "-- inside a callback of another pool\n";
$outer = new Pool(fn () => new Pool(counting(), min: 3), min: 1);
counts($outer->acquire());
?>
--EXPECT--
2 = 2 idle + 0 active
check 1
return 1
destroy 1
-- no refill without a health check
1 = 1 idle + 0 active
destroy 2
make 1
make 2
make 3
destroy 1
destroy 2
thrown: factory 3
-- inside a callback of another pool
3 = 3 idle + 0 active
