--TEST--
ThresholdStrategy opens on failures in a row, and lets probes through after the cool-down
--FILE--
<?php
use Async\Pool;
use Lanepool\ThresholdStrategy;

require __DIR__ . '/../helpers.inc';
require __DIR__ . '/async.inc';

const DAY = 86_400_000;

echo json_encode(new ThresholdStrategy()), "\n";
attempt(fn () => new ThresholdStrategy(0));
attempt(fn () => new ThresholdStrategy(cooldownMs: DAY + 1));
attempt(fn () => new ThresholdStrategy(probes: 4096));
attempt(fn () => (new Pool(counting()))->setCircuitBreakerStrategy(unserialize('O:26:"Lanepool\ThresholdStrategy":0:{}')));

$down = false;
$valid = true;
$make = function (ThresholdStrategy $strategy) use (&$down, &$valid): Pool {
    $next = counting();
    $pool = new Pool(function () use (&$down, $next): int {
        return $down ? throw new RuntimeException('down') : $next();
    }, beforeRelease: function () use (&$valid): bool {
        return $valid;
    }, max: 100);
    $pool->setCircuitBreakerStrategy($strategy);
    return $pool;
};
$state = fn (Pool $pool) => print($pool->getState()->name . "\n");

echo "-- three kinds of failure count, and a success starts the count again\n";
$pool = $make($strategy = new ThresholdStrategy(3, DAY));
[$first, $second] = [$pool->acquire(), $pool->acquire()];
$strategy->reportFailure($pool, new Error());
$strategy->reportFailure($pool, new Error());
$strategy->reportSuccess($pool);
$strategy->reportFailure($pool, new Error());
$strategy->reportFailure('not a pool', new Error());
$strategy->reportFailure($pool, new Error());
$pool->release($first);
$first = $pool->acquire();
[$down, $valid] = [true, false];
attempt($pool->acquire(...));
$pool->release($first);
$state($pool);
$strategy->reportFailure($pool, new Error());
attempt($pool->acquire(...));
$valid = true;
$pool->release($second);
$state($pool);
var_dump($strategy->shouldRecover());

echo "-- a probe that fails opens it again, and one that succeeds closes it\n";
$pool = $make(new ThresholdStrategy(1, 10));
attempt($pool->acquire(...));
attempt(fn () => eventually($pool->tryAcquire(...)));
$state($pool);
$down = false;
$probe = eventually($pool->tryAcquire(...));
$state($pool);
$pool->release($probe);
$state($pool);

echo "-- only so many probes\n";
$pool = $make(new ThresholdStrategy(1, DAY, 2));
$pool->recover();
echo count(takeAll($pool)), "\n";
attempt($pool->acquire(...));

echo "-- a lost probe is replaced, and its late result changes nothing\n";
$pool = $make($strategy = new ThresholdStrategy(1, 10));
$strategy->reportFailure($pool, new Error());
$lost = eventually($pool->tryAcquire(...));
$probe = eventually($pool->tryAcquire(...));
$pool->release($lost);
$state($pool);
$pool->release($probe);
$state($pool);

echo "-- opened by hand, it stays open\n";
$pool->deactivate();
usleep(50_000);
var_dump($pool->tryAcquire());
?>
--EXPECT--
{"failures":5,"cooldownMs":1000,"probes":1}
ValueError: Lanepool\ThresholdStrategy::__construct(): Argument #1 ($failures) must be between 1 and 4095
ValueError: Lanepool\ThresholdStrategy::__construct(): Argument #2 ($cooldownMs) must be between 1 and 86400000
ValueError: Lanepool\ThresholdStrategy::__construct(): Argument #3 ($probes) must be between 1 and 4095
ValueError: Async\Pool::setCircuitBreakerStrategy(): Argument #1 ($strategy) has settings that its constructor would have refused
-- three kinds of failure count, and a success starts the count again
RuntimeException: down
ACTIVE
Async\ServiceUnavailableException: Service is unavailable (circuit breaker is open)
INACTIVE
bool(false)
-- a probe that fails opens it again, and one that succeeds closes it
RuntimeException: down
RuntimeException: down
INACTIVE
RECOVERING
ACTIVE
-- only so many probes
2
Async\ServiceUnavailableException: Service is unavailable (circuit breaker is open)
-- a lost probe is replaced, and its late result changes nothing
RECOVERING
ACTIVE
-- opened by hand, it stays open
NULL
