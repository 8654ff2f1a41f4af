--TEST--
A fiber that is thrown into or destroyed passes its place on, at every stage
--SKIPIF--
<?php require __DIR__ . '/revolt.inc'; skipUnlessRunnable(); ?>
--INI--
error_log=/dev/null
--FILE--
<?php
use Fibers\AnyPool;

require __DIR__ . '/all.inc';

foreach (['queued', 'granted'] as $stage) {
    AnyPool::each("thrown into while $stage", function () use ($stage): void {
        $pool = new AnyPool();
        $held = $pool->take();
        $fiber = start(function () use ($pool): void {
            $pool->borrow('a', LONG_MS);
            Fiber::suspend();
            echo "a was resumed for a wait that it had left\n";
        });
        $pool->queue('b');
        $stage === 'granted' && $pool->give($held);
        $fiber->throw(new Exception('cancelled'));
        $stage === 'queued' && $pool->give($held);
        run();
        $pool->showCapacity();
    });
}

// Whatever is thrown in a validation is a rejection, so that acquire goes on.
foreach (['factory', 'validate'] as $hook) {
    foreach (['thrown into', 'destroyed'] as $fate) {
        AnyPool::each("$fate in $hook", function () use ($hook, $fate): void {
            $calls = 0;
            $pool = new AnyPool(...[$hook => function () use (&$calls): object {
                $calls++ || Fiber::suspend();
                return (object) ['id' => 'one'];
            }]);
            $hook === 'validate' && $pool->give($pool->take());
            $fiber = start(fn () => $pool->borrow('a'));
            $pool->queue('b');
            $fate === 'destroyed' ? $fiber = null : $fiber->throw(new Exception('cancelled'));
            run();
            $pool->showCapacity();
        });
    }
}

AnyPool::each('a wait keeps its fiber, queued or granted', function (): void {
    $pool = new AnyPool();
    $held = $pool->take();
    start(fn () => $pool->borrow('a'));
    gc_collect_cycles();
    $pool->give($held);
    unset($pool, $held);
    gc_collect_cycles();
    run();
});
?>
--EXPECT--
# thrown into while queued
a: cancelled
b got 1
capacity 1
# thrown into while granted
a: cancelled
b got 1
capacity 1
# thrown into in factory
a: cancelled
b got one
capacity 1
# destroyed in factory
b got one
capacity 1
# thrown into in validate
a got 2
b got 2
capacity 1
# destroyed in validate
b got 2
capacity 1
# a wait keeps its fiber, queued or granted
a got 1
