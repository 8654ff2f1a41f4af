--TEST--
A release from a destructor or the collector serves a waiter, and its hook runs on the loop
--SKIPIF--
<?php require __DIR__ . '/revolt.inc'; skipUnlessRunnable(); ?>
--FILE--
<?php
use Fibers\AnyPool;
use Fibers\Dropped;

require __DIR__ . '/all.inc';

foreach (['now', 'byCollector'] as $how) {
    AnyPool::each("$how, with no hook", function () use ($how): void {
        $pool = new AnyPool();
        $held = $pool->take();
        $pool->queue('a');
        Dropped::$how(fn () => $pool->give($held));
        echo "dropped\n";
        run();
    });
    AnyPool::each("$how, in a task, with hooks that suspend", function () use ($how): void {
        $pool = new AnyPool(2, reset: function (object $item): void {
            pause();
            echo "reset $item->id\n";
        });
        $held = [$pool->take(), $pool->take()];
        spawn(function () use ($how, $pool, $held): void {
            Dropped::$how(fn () => array_map($pool->give(...), $held));
            echo "dropped\n";
        });
        run();
    });
}

AnyPool::each('an acquire does not wait for the loop to run a queued release', function (): void {
    $pool = new AnyPool(reset: fn () => print("reset\n"));
    $held = $pool->take();
    Dropped::now(fn () => $pool->give($held));
    echo "dropped\n";
    $pool->showCapacity();
    run();
});

echo "# a handle is freed, and collected\n";
$pool = new AnyPool(reset: fn () => pause());
$held = $pool->take();
$pool->queue('a');
unset($held);
run();
$cycle = new stdClass();
$cycle->parts = [$cycle, $pool->take()];
$pool->queue('b');
unset($cycle);
gc_collect_cycles();
run();

AnyPool::each('a wait in a destructor, behind a fiber', function (): void {
    $pool = new AnyPool();
    $held = $pool->take();
    $pool->queue('a');
    Dropped::now(fn () => $pool->borrow('limited', 5));
    Dropped::now(fn () => $pool->borrow('unlimited'));
    $pool->give($held);
    ob_start();
    Dropped::now(fn () => $pool->borrow('behind a grant'));
    run();
    // PHP allows a switch there from 8.4 on. Before, the fiber that has the grant cannot run.
    $wanted = PHP_VERSION_ID >= 80400 ? "a got 1\nbehind a grant got 1\n" : "behind a grant: deadlock\na got 1\n";
    $output = ob_get_clean();
    echo $output === $wanted ? "as this PHP allows\n" : $output;
    $pool->showCapacity();
});

echo "# a release is still queued at the end\n";
$pool = new AnyPool(destroy: announceDestroy(...), reset: fn () => true);
$pool->take();
echo "end\n";
?>
--EXPECT--
# now, with no hook
dropped
a got 1
# now, in a task, with hooks that suspend
dropped
reset 1
reset 2
# byCollector, with no hook
dropped
a got 1
# byCollector, in a task, with hooks that suspend
dropped
reset 1
reset 2
# an acquire does not wait for the loop to run a queued release
dropped
reset
capacity 1
reset
# a handle is freed, and collected
a got 1
b got 1
# a wait in a destructor, behind a fiber
limited: timeout
unlimited: deadlock
as this PHP allows
capacity 1
# a release is still queued at the end
end
destroy 1
