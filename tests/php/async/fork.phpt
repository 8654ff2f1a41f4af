--TEST--
A fork child starts empty, and with host scope it shares the budget and the threshold
--EXTENSIONS--
pcntl
--FILE--
<?php
use Async\Pool;
use Lanepool\Scope;
use Lanepool\ThresholdStrategy;

require __DIR__ . '/../helpers.inc';
require __DIR__ . '/async.inc';

$pool = new Pool(fn () => getmypid(), fn (int $id) => print($id === getmypid() ? "destroy own\n" : "WRONG\n"), min: 2, max: 2);
$leased = $pool->acquire();
if (forked()) {
    counts($pool);
    $pool->release($leased);
    var_dump(takeAll($pool) === [getmypid(), getmypid()]);
    $pool->release(getmypid());
    exit;
}
counts($pool);
unset($pool);

echo "-- equal values\n";
$pool = new Pool(fn () => 1, max: 1);
$pool->acquire();
if (forked()) {
    $pool->release($pool->acquire());
    counts($pool);
    exit;
}

echo "-- host scope\n";
$pool = new Pool(counting(), max: 3, name: 'async-fork', scope: Scope::Host);
$pool->setCircuitBreakerStrategy($strategy = new ThresholdStrategy(2, 86_400_000));
$pool->acquire();
$strategy->reportFailure($pool, new Error());
if (forked()) {
    echo count(takeAll($pool)), " free\n";
    $strategy->reportFailure($pool, new Error());
    exit;
}
attempt($pool->acquire(...));
$pool->activate();
echo count(takeAll($pool)), " free\n";
?>
--EXPECT--
0 = 0 idle + 0 active
bool(true)
destroy own
child ended
2 = 1 idle + 1 active
destroy own
-- equal values
1 = 1 idle + 0 active
child ended
-- host scope
2 free
child ended
Async\ServiceUnavailableException: Service is unavailable (circuit breaker is open)
2 free
