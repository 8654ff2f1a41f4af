--TEST--
A wait suspends only its fiber, and ends in arrival order or at its deadline
--SKIPIF--
<?php require __DIR__ . '/revolt.inc'; skipUnlessRunnable(); ?>
--FILE--
<?php
use Fibers\AnyPool;

require __DIR__ . '/all.inc';

AnyPool::each('others run, and neither the releaser nor tryAcquire() barges', function (): void {
    $pool = new AnyPool();
    $held = $pool->take();
    $pool->queue('a', 'b', 'c');
    echo "main runs\n";
    $pool->give($held);
    echo "released\n";
    var_dump($pool->inner->tryAcquire());
    $pool->borrow('main');
});

AnyPool::each('300 fibers go round three slots', function (): void {
    $pool = new AnyPool(3);
    $arrived = $served = [];
    foreach (range(1, 300) as $number) {
        spawn(function () use ($pool, $number, &$arrived, &$served): void {
            for ($round = 0; $round < 2; $round++) {
                $arrived[] = $number;
                $lease = $pool->take($number % 2 * LONG_MS);
                $served[] = $number;
                pause();
                $pool->give($lease);
            }
        });
    }
    run();
    var_dump(count($served), $served === $arrived);
    $pool->showCapacity();
});

AnyPool::each('an earlier deadline moves the timer, and the others keep their places', function (): void {
    $pool = new AnyPool();
    $held = $pool->take();
    spawn(fn () => $pool->borrow('patient', LONG_MS));
    spawn(function () use ($pool, $held): void {
        $pool->borrow('hasty', 5);
        $pool->give($held);
    });
    spawn(fn () => $pool->borrow('unlimited'));
    run();
});

AnyPool::each('many deadlines in mixed order', function (): void {
    $pool = new AnyPool();
    $held = $pool->take();
    $served = [];
    $expired = 0;
    foreach (range(0, 59) as $number) {
        spawn(function () use ($pool, $held, $number, &$served, &$expired): void {
            try {
                $pool->give($pool->take($number % 6 ? 1 + $number * 7 % 23 : LONG_MS - $number));
                $served[] = $number;
            } catch (OxPHP\Shared\OperationTimeoutException | Async\TimeoutException) {
                ++$expired === 50 && $pool->give($held);
            }
        });
    }
    run();
    echo "$expired expired, served ", implode(' ', $served), "\n";
});

AnyPool::each('the main flow times out, and meets a deadlock, and the loop still works', function (): void {
    $pool = new AnyPool();
    $held = $pool->take();
    $pool->borrow('main', 5);
    $pool->borrow('main');
    spawn(fn () => $pool->give($held));
    $pool->borrow('main');
});
?>
--EXPECT--
# others run, and neither the releaser nor tryAcquire() barges
main runs
released
NULL
a got 1
b got 1
c got 1
main got 1
# 300 fibers go round three slots
int(600)
bool(true)
capacity 3
# an earlier deadline moves the timer, and the others keep their places
hasty: timeout
patient got 1
unlimited got 1
# many deadlines in mixed order
50 expired, served 0 6 12 18 24 30 36 42 48 54
# the main flow times out, and meets a deadlock, and the loop still works
main: timeout
main: deadlock
main got 1
