--TEST--
Revolt: a held Suspension cancels a wait, and the driver may be replaced
--SKIPIF--
<?php require __DIR__ . '/revolt.inc'; skipUnlessRunnable('Revolt'); ?>
--FILE--
<?php
use Fibers\AnyPool;
use Revolt\EventLoop;

require __DIR__ . '/all.inc';

foreach (['queued', 'granted', 'thrown into, then granted', 'resumed for nothing'] as $stage) {
    AnyPool::each($stage, function () use ($stage): void {
        $pool = new AnyPool();
        $held = $pool->take();
        spawn(function () use ($pool, &$suspension): void {
            $suspension = EventLoop::getSuspension();
            $pool->borrow('a', LONG_MS);
            $suspension->suspend();
            echo "a was resumed for a wait that it had left\n";
        });
        $pool->queue('b');
        $stage === 'granted' && $pool->give($held);
        $stage === 'resumed for nothing' ? $suspension->resume() : $suspension->throw(new Exception('cancelled'));
        in_array($stage, ['queued', 'resumed for nothing']) && pause();
        $stage === 'granted' || $pool->give($held);
        run();
        $pool->showCapacity();
    });
}

AnyPool::each('order holds among fibers with and without one, and the main flow', function (): void {
    $pool = new AnyPool(4);
    $held = array_map(fn () => $pool->take(), range(1, 4));
    $served = [];
    foreach (['a', 'B', 'c'] as $name) {
        start(function () use ($pool, $name, &$served): void {
            $suspension = $name === 'B' ? EventLoop::getSuspension() : null;
            $pool->take();
            $served[] = $name;
        });
    }
    spawn(fn () => array_map($pool->give(...), $held));
    $pool->take();
    echo implode(' ', $served), " main\n";
});

AnyPool::each('a task keeps its FiberLocal values', function (): void {
    $pool = new AnyPool();
    $held = $pool->take();
    $local = new EventLoop\FiberLocal(fn () => 'lost');
    spawn(function () use ($pool, $local): void {
        $local->set('kept');
        $pool->take();
        echo $local->get(), "\n";
    });
    spawn(fn () => $pool->give($held));
    run();
});

AnyPool::each('setDriver()', function (): void {
    $pool = new AnyPool();
    $held = $pool->take();
    $pool->borrow('before', 2);
    run();
    EventLoop::setDriver(new EventLoop\Driver\StreamSelectDriver());
    $pool->borrow('after', 2);
    $pool->queue('a');
    run();
    EventLoop::setDriver(new EventLoop\Driver\StreamSelectDriver());
    $pool->give($held);
    run();
});
?>
--EXPECT--
# queued
a: cancelled
b got 1
capacity 1
# granted
a: cancelled
b got 1
capacity 1
# thrown into, then granted
a: cancelled
b got 1
capacity 1
# resumed for nothing
a got 1
b got 1
capacity 1
# order holds among fibers with and without one, and the main flow
a B c main
# a task keeps its FiberLocal values
kept
# setDriver()
before: timeout
after: timeout
a got 1
