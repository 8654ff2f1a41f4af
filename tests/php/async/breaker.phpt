--TEST--
The breaker makes any transition, and a strategy hears of each release
--FILE--
<?php
use Async\Pool;
use Lanepool\ThresholdStrategy;

require __DIR__ . '/../helpers.inc';
require __DIR__ . '/async.inc';

$pool = new Pool(counting(), beforeRelease: fn (int $id) => $id !== 2 && ($id !== 3 || throw new Error()));
echo $pool->getState()->name, "\n";
foreach (['activate', 'deactivate', 'recover'] as $from) {
    foreach (['activate', 'deactivate', 'recover'] as $to) {
        $pool->$from();
        $pool->$to();
        echo $pool->getState()->name, $to === 'recover' ? "\n" : ' ';
    }
}
echo count(takeAll($pool)), " while recovering\n";
$pool->deactivate();
$pool->release(10);
attempt($pool->acquire(...));
var_dump($pool->tryAcquire());
counts($pool);
$pool->activate();

class Strategy implements Async\CircuitBreakerStrategy
{
    public function __construct(public ?Pool $pool = null)
    {
    }

    public function reportSuccess(mixed $source): void
    {
        echo 'success ', json_encode($source === $this->pool), "\n";
        $source->activate();
        throw new Error('swallowed');
    }

    public function reportFailure(mixed $source, Throwable $error): void
    {
        echo 'failure ', json_encode($source === $this->pool), ' ', $error::class, ": {$error->getMessage()}\n";
        $source->deactivate();
        throw $error;
    }

    public function shouldRecover(): bool
    {
        echo "asked\n";
        return true;
    }
}

$pool->setCircuitBreakerStrategy(new Strategy($pool));
foreach ([1, 2, 3, 4] as $id) {
    $pool->release($id);
    echo $pool->getState()->name, ' ', json_encode($pool->tryAcquire()), "\n";
}
attempt(fn () => $pool->release('stranger'));

echo "-- replaced and removed\n";
$pool->setCircuitBreakerStrategy(new ThresholdStrategy());
$pool->release(5);
$pool->setCircuitBreakerStrategy(new Strategy());
$pool->release(6);
$pool->setCircuitBreakerStrategy(null);
$pool->release(7);

echo "-- it may remove itself, and hears nothing of the factory\n";
$pool->setCircuitBreakerStrategy(new class extends Strategy {
    public function reportSuccess(mixed $source): void
    {
        $source->setCircuitBreakerStrategy(null);
        var_dump($this->pool);
    }
});
$pool->release(8);
$pool->release(9);
$pool = new Pool(fn () => throw new RuntimeException('down'));
$pool->setCircuitBreakerStrategy(new Strategy($pool));
attempt($pool->acquire(...));

$weak = WeakReference::create($pool);
unset($pool);
gc_collect_cycles();
var_dump($weak->get());
?>
--EXPECT--
ACTIVE
ACTIVE INACTIVE RECOVERING
ACTIVE INACTIVE RECOVERING
ACTIVE INACTIVE RECOVERING
10 while recovering
Async\ServiceUnavailableException: Service is unavailable (circuit breaker is open)
NULL
10 = 1 idle + 9 active
success true
ACTIVE 10
failure true Exception: Resource validation failed
INACTIVE null
failure true Exception: Resource validation failed
INACTIVE null
success true
ACTIVE 1
Async\PoolException: Resource is not checked out from this pool
-- replaced and removed
success false
-- it may remove itself, and hears nothing of the factory
NULL
RuntimeException: down
NULL
