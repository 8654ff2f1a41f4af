--TEST--
The health check visits idle resources at the next call once it is due, and then refills
--FILE--
<?php
use Async\Pool;

require __DIR__ . '/../helpers.inc';
require __DIR__ . '/async.inc';

ini_set('error_log', $log = tempnam(sys_get_temp_dir(), 'lanepool'));
$answers = [];
$seen = [];
$destroyed = [];
$next = counting();
$down = false;
$pool = new Pool(
    function () use ($next, &$down): int {
        return $down ? throw new RuntimeException('down') : $next();
    },
    function (int $id) use (&$destroyed, &$down): void {
        $destroyed[] = $id;
        $down && throw new RuntimeException("destructor $id");
    },
    function (int $id) use (&$answers, &$seen, &$pool): mixed {
        $seen[$id] = $pool?->activeCount();
        return ($answers[$id] ?? null) instanceof Error ? throw $answers[$id] : $answers[$id] ?? null;
    },
    min: 4,
    healthcheckInterval: 20,
);
$leased = $pool->acquire();
[$kept, $refused, $thrown] = array_values(array_diff([1, 2, 3, 4], [$leased]));
[$seen, $answers] = [[], [$leased => false, $kept => 0, $refused => false, $thrown => new Error()]];
eventually(function () use ($pool, &$seen): bool {
    $pool->isClosed();
    return isset($seen[5], $seen[6]);
});
var_dump(isset($seen[$leased]), $seen[$kept], count($destroyed), array_diff($destroyed, [$refused, $thrown]));
counts($pool);

echo "-- nobody gets the exceptions of a check's destructor and refill\n";
[$down, $answers] = [true, [5 => false]];
eventually(fn () => count($pool) === 3 && str_contains(file_get_contents($log), 'down'));
echo implode(array_slice(file($log), 0, 2));
$down = false;
eventually(fn () => count($pool) === 4);
$pool->close();
unlink($log);

echo "-- each of these calls runs it\n";
foreach (['count', 'tryAcquire', 'acquire', 'release'] as $method) {
    $checks = new ArrayObject();
    $pool = new Pool(fn () => 1, healthcheck: $checks->append(...), min: 2, healthcheckInterval: 10);
    eventually(function () use ($pool, $method, $checks): bool {
        $checks->exchangeArray([]);
        $method === 'release' && $pool->acquire() && $checks->exchangeArray([]);
        usleep(20_000);
        $method === 'release' ? $pool->release(1) : $pool->$method();
        $ran = count($checks) > 0;
        str_ends_with($method, 'cquire') && $pool->release(1);
        return $ran;
    });
    echo "$method\n";
}

echo "-- an interval refills with no callback, and a callback does nothing with no interval\n";
$unchecked = new Pool(counting(), healthcheck: says('check'), min: 1);
$pool = new Pool(counting(), beforeRelease: fn () => false, min: 2, healthcheckInterval: 10);
$pool->release($pool->acquire());
eventually(fn () => count($pool) === 2);
counts($unchecked);

echo "-- a check that outlasts the interval lets the caller go on\n";
$pool = new Pool(counting(), healthcheck: fn () => usleep(5000), min: 3, healthcheckInterval: 1);
usleep(5000);
counts($pool);

echo "-- a check may close its pool, or drop it\n";
foreach ([fn (?Pool &$pool) => $pool?->close(), fn (?Pool &$pool) => $pool = null] as $end) {
    [$pool, $gone] = [null, new ArrayObject()];
    $pool = new Pool(counting(), $gone->append(...), function () use ($end, &$pool): void {
        $end($pool);
    }, min: 3, healthcheckInterval: 5);
    eventually(fn () => Lanepool\maintain() ?? count($gone) === 3);
    echo "all destroyed\n";
}
?>
--EXPECTF--
bool(false)
int(2)
int(2)
array(0) {
}
4 = 3 idle + 1 active
-- nobody gets the exceptions of a check's destructor and refill
[%s] Lanepool: the destroy callback of pool #%d threw RuntimeException: destructor 5 in %s
[%s] Lanepool: the factory of pool #%d threw RuntimeException: down in %s
-- each of these calls runs it
count
tryAcquire
acquire
release
-- an interval refills with no callback, and a callback does nothing with no interval
1 = 1 idle + 0 active
-- a check that outlasts the interval lets the caller go on
3 = 3 idle + 0 active
-- a check may close its pool, or drop it
all destroyed
all destroyed
