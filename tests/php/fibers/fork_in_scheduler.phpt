--TEST--
A child that is forked in a scheduler's method leaves the pool's next callback to the parent
--EXTENSIONS--
pcntl
--SKIPIF--
<?php require __DIR__ . '/revolt.inc'; skipUnlessRunnable('the example loop'); ?>
--FILE--
<?php
use Fibers\AnyPool;
use Fibers\Dropped;
use Fibers\Spy;

require __DIR__ . '/all.inc';

Lanepool\setScheduler($spy = new Spy());
AnyPool::$async = true;
$isChild = false;
$fork = function () use (&$isChild): void {
    $isChild = forked();
};

echo "# as a waiter is woken\n";
$pool = new AnyPool(destroy: announceDestroy(...), reset: fn () => false);
$pool->inner->setCircuitBreakerStrategy(new Lanepool\ThresholdStrategy(failures: 1, cooldownMs: LONG_MS));
$held = $pool->take();
$pool->queue('a');
$spy->once['resume'] = $fork;
$pool->give($held);
$isChild && exit();
run();

echo "# as a release is left to the loop\n";
$pool = new AnyPool(reset: fn (object $item) => print("reset $item->id\n"));
$held = $pool->take();
$spy->once['setTimer'] = $fork;
Dropped::now(fn () => $pool->give($held));
run();
?>
--EXPECT--
# as a waiter is woken
child ended
destroy 1
a: unavailable
# as a release is left to the loop
child ended
reset 1
