--TEST--
Exceptions of the factory and the destructor propagate, and one in flight survives
--FILE--
<?php
use Async\Pool;

require __DIR__ . '/../helpers.inc';
require __DIR__ . '/async.inc';

$throws = fn (string $what) => fn (int $id = 0) => throw new RuntimeException("$what $id");

$pool = new Pool($throws('factory'), max: 1);
chain($pool->acquire(...));
chain($pool->tryAcquire(...));
counts($pool);

echo "-- the destructor, after each rejection\n";
$pool = new Pool(counting(), $throws('destructor'), beforeRelease: $throws('swallowed'), max: 1);
chain(fn () => $pool->release($pool->acquire()));
counts($pool);
$pool = new Pool(counting(), $throws('destructor'), beforeAcquire: $throws('swallowed'), min: 1, max: 1);
chain($pool->acquire(...));
counts($pool);
echo count(takeAll($pool)), " free\n";

echo "-- in close(), in a later release, and when the pool is freed\n";
$pool = new Pool(counting(), $throws('destructor'), min: 4);
$leased = $pool->acquire();
chain($pool->close(...));
chain(fn () => $pool->release($leased));
counts($pool);
chain(fn () => new Pool(counting(), $throws('destructor'), min: 2) && false);

echo "-- in flight\n";
chain(function () use ($throws): void {
    $pool = new Pool(counting(), $throws('destructor'), min: 2);
    throw new RuntimeException('in flight');
});
chain(function () use ($throws): void {
    $pool = new Pool(counting(), says('destroy'), beforeRelease: $throws('swallowed'), min: 2);
    $resource = $pool->acquire();
    try {
        throw new RuntimeException('in flight');
    } finally {
        $pool->release($resource);
        $pool->close();
    }
});
?>
--EXPECT--
thrown: factory 0
thrown: factory 0
0 = 0 idle + 0 active
-- the destructor, after each rejection
thrown: destructor 1
0 = 0 idle + 0 active
thrown: destructor 1
0 = 0 idle + 0 active
1 free
-- in close(), in a later release, and when the pool is freed
thrown: destructor 2 < destructor 3 < destructor 4
thrown: destructor 1
0 = 0 idle + 0 active
thrown: destructor 1 < destructor 2
-- in flight
thrown: in flight < destructor 1 < destructor 2
destroy 1
destroy 2
thrown: in flight
