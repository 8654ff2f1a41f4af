--TEST--
Closing, freeing and collecting destroy the idle resources, oldest first, and no leased one
--FILE--
<?php
use Async\Pool;

require __DIR__ . '/../helpers.inc';
require __DIR__ . '/async.inc';

$pool = new Pool(counting(), says('destroy'), max: 4);
takeAll($pool);
array_map($pool->release(...), [3, 1, 4]);
var_dump($pool->isClosed());
$pool->close();
$pool->close();
var_dump($pool->isClosed(), $pool->tryAcquire());
attempt($pool->acquire(...));
counts($pool);
$pool->release(2);
attempt(fn () => $pool->release(2));
$pool->deactivate();
attempt($pool->acquire(...));

echo "-- freed\n";
$pool = new Pool(numbered(), announceDestroy(...), min: 3);
$leased = $pool->acquire();
unset($pool);
$weak = WeakReference::create($leased);
unset($leased);
var_dump($weak->get());

echo "-- closed by its own callback\n";
foreach (['factory', 'beforeAcquire', 'beforeRelease'] as $hook) {
    $closes = function () use (&$pool): int {
        $pool->close();
        return 1;
    };
    $pool = new Pool(...[...['factory' => counting(), 'destructor' => says('destroy')], $hook => $closes]);
    attempt(function () use ($pool): void {
        $pool->release($pool->acquire());
        $pool->release($pool->acquire());
    });
    counts($pool);
}
unset($pool);

echo "-- collected\n";
foreach (['factory', 'destructor', 'healthcheck', 'beforeAcquire', 'beforeRelease', 'idle', 'leased'] as $link) {
    $holder = new stdClass();
    $pool = $holder->pool = match ($link) {
        'idle', 'leased' => new Pool(numbered(), min: 1),
        default => new Pool(...[...['factory' => counting(), 'min' => 1], $link => fn () => $holder]),
    };
    if ($link === 'idle' || $link === 'leased') {
        $resource = $pool->acquire();
        $resource->holder = $holder;
        $link === 'idle' && $pool->release($resource);
    }
    $weak = WeakReference::create($pool);
    unset($holder, $pool, $resource);
    $lingered = $weak->get() !== null;
    gc_collect_cycles();
    echo "$link: ", json_encode($lingered && !$weak->get()), "\n";
}
$holder = new stdClass();
$holder->pool = new Pool(counting(), fn (int $id) => $holder && print("destroy $id\n"), min: 2);
unset($holder);
gc_collect_cycles();

echo "-- the end\n";
$pool = new Pool(counting(), says('destroy'), min: 2);
$pool->acquire();
?>
--EXPECT--
bool(false)
destroy 3
destroy 1
destroy 4
bool(true)
NULL
Async\PoolException: Pool is closed
1 = 0 idle + 1 active
destroy 2
Async\PoolException: Resource is not checked out from this pool
Async\PoolException: Pool is closed
-- freed
destroy 2
destroy 3
NULL
-- closed by its own callback
destroy 1
Async\PoolException: Pool is closed
0 = 0 idle + 0 active
destroy 1
Async\PoolException: Pool is closed
0 = 0 idle + 0 active
destroy 1
Async\PoolException: Pool is closed
0 = 0 idle + 0 active
-- collected
factory: true
destructor: true
healthcheck: true
beforeAcquire: true
beforeRelease: true
idle: true
leased: true
destroy 1
destroy 2
-- the end
destroy 2
