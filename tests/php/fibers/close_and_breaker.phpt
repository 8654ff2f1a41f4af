--TEST--
close(), the breaker, resize() and discard() reach suspended waiters
--SKIPIF--
<?php require __DIR__ . '/revolt.inc'; skipUnlessRunnable(); ?>
--FILE--
<?php
use Fibers\AnyPool;

require __DIR__ . '/all.inc';

foreach (['queued', 'granted'] as $stage) {
    AnyPool::each("close() while $stage", function () use ($stage): void {
        $destroyed = 0;
        $pool = new AnyPool(destroy: function () use (&$destroyed): void {
            $destroyed++;
        });
        $held = $pool->take();
        spawn(fn () => $pool->borrow('a', LONG_MS));
        $pool->queue('b', 'c');
        $stage === 'granted' && $pool->give($held);
        $pool->inner->close();
        run();
        $stage === 'queued' && $pool->give($held);
        echo "$destroyed destroyed\n";
    });
}

echo "# resize() and discard()\n";
$pool = new AnyPool();
$held = $pool->take();
$pool->queue('a');
$held->discard();
run();
$held = $pool->take();
$pool->queue('b', 'c');
$pool->inner->resize(2);
run();

AnyPool::$async = true;
echo "# waiters learn of deactivate() when they are woken\n";
$pool = new AnyPool();
$held = $pool->take();
$pool->queue('a', 'b');
$pool->inner->deactivate();
run();
echo "releasing\n";
$pool->give($held);
run();
$pool->inner->activate();
$pool->showCapacity();

echo "# ThresholdStrategy fails them as it opens\n";
$pool = new AnyPool(factory: function (): never {
    pause();
    throw new Exception('refused');
});
$pool->inner->setCircuitBreakerStrategy(new Lanepool\ThresholdStrategy(1, LONG_MS));
$pool->queue('a', 'b', 'c');
run();

AnyPool::each('closeAll()', function (): void {
    $pool = new AnyPool();
    $held = $pool->take();
    $pool->queue('a');
    Lanepool\closeAll();
    run();
});
?>
--EXPECT--
# close() while queued
a: closed
b: closed
c: closed
1 destroyed
# close() while granted
a: closed
b: closed
c: closed
1 destroyed
# resize() and discard()
a got 2
b got 3
c got 3
# waiters learn of deactivate() when they are woken
releasing
a: unavailable
b: unavailable
capacity 1
# ThresholdStrategy fails them as it opens
a: refused
b: unavailable
c: unavailable
# closeAll()
a: closed
