--TEST--
Hooks reject on false or an exception, and their resource counts as active
--FILE--
<?php
use Async\Pool;

require __DIR__ . '/../helpers.inc';
require __DIR__ . '/async.inc';

foreach (['beforeAcquire', 'beforeRelease'] as $hook) {
    echo "$hook:";
    foreach ([true, null, 0, '', false, new Error()] as $answer) {
        $pool = new Pool(counting(), ...[$hook => fn () => is_object($answer) ? throw $answer : $answer]);
        $pool->release($pool->acquire());
        echo $pool->acquire() === 1 ? ' kept' : ' rejected';
    }
    echo "\n";
}

$pool = new Pool(counting(), says('destroy'), beforeAcquire: says('check', 1, 2, 4), min: 3);
echo json_encode([$pool->acquire(), $pool->tryAcquire()]), "\n";
$pool->release(4);
echo $pool->acquire(), "\n";

echo "-- suspended in each\n";
$pause = fn (string $where) => function () use ($where): int {
    Fiber::suspend($where);
    return 1;
};
$pool = new Pool($pause('factory'), null, null, $pause('beforeAcquire'), $pause('beforeRelease'), max: 1);
$fiber = new Fiber(function () use ($pool): void {
    $pool->release($pool->acquire());
    $pool->acquire();
});
for ($where = $fiber->start(); $where; $where = $fiber->resume()) {
    echo "$where: ", json_encode($pool->tryAcquire()), ', ';
    counts($pool);
    attempt(fn () => $pool->release(1));
}

echo "-- a fiber that is destroyed there gives its place back\n";
foreach (['factory', 'beforeAcquire', 'beforeRelease'] as $hook) {
    $pool = new Pool(...[...['factory' => counting(), 'max' => 1], $hook => fn () => Fiber::getCurrent() ? Fiber::suspend() : 1]);
    $fiber = new Fiber(function () use ($pool): void {
        $pool->release($pool->acquire());
        $pool->acquire();
    });
    $fiber->start();
    unset($fiber);
    echo "$hook: ", count(takeAll($pool)), " free\n";
}
?>
--EXPECT--
beforeAcquire: kept kept kept kept rejected rejected
beforeRelease: kept kept kept kept rejected rejected
check 1
destroy 1
check 2
destroy 2
check 3
[3,4]
check 4
destroy 4
5
-- suspended in each
factory: null, 1 = 0 idle + 1 active
Async\PoolException: Resource is not checked out from this pool
beforeRelease: null, 1 = 0 idle + 1 active
Async\PoolException: Resource is not checked out from this pool
beforeAcquire: null, 1 = 0 idle + 1 active
Async\PoolException: Resource is not checked out from this pool
-- a fiber that is destroyed there gives its place back
factory: 1 free
beforeAcquire: 1 free
beforeRelease: 1 free
