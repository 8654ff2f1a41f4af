--TEST--
Only a wait that can end keeps the loop alive, and housekeeping runs on it
--SKIPIF--
<?php require __DIR__ . '/revolt.inc'; skipUnlessRunnable(); ?>
--FILE--
<?php
use Fibers\AnyPool;

require __DIR__ . '/all.inc';

AnyPool::each('an unlimited wait on a local pool does not', function (): void {
    $pool = new AnyPool(name: 'alive');
    $held = $pool->take();
    $pool->queue('a');
    run();
    echo "the loop returned\n";
    $pool->give($held);
    run();
});

AnyPool::each('a deadline does, until its wait ends', function (): void {
    $pool = new AnyPool();
    $held = $pool->take();
    spawn(fn () => $pool->borrow('a', 20));
    run();
    spawn(fn () => $pool->borrow('b', PHP_INT_MAX));
    spawn(fn () => $pool->give($held));
    run();
});

AnyPool::each('two objects of one name serve each other', function (): void {
    [$one, $two] = [new AnyPool(name: 'pair'), new AnyPool(name: 'pair')];
    $held = $one->take();
    $two->queue('a');
    $one->give($held);
    run();
});

echo "# the health check does not, and may suspend\n";
$made = 0;
$pool = new Async\Pool(
    function () use (&$made): int {
        return ++$made;
    },
    fn (int $number) => print("destroy $number\n"),
    function (int $number): bool {
        pause();
        return $number > 1;
    },
    min: 1,
    healthcheckInterval: 5,
);
pauseUntil(function () use (&$made): bool {
    return $made === 2;
});
$pool->close();
$pool = new Async\Pool(fn () => 1, healthcheck: fn () => true, min: 1, healthcheckInterval: LONG_MS);
run();

echo "# nor does the idle timeout\n";
$idle = loudPool(idleTimeoutMs: LONG_MS);
$idle->acquire()->release();
run();
$gone = false;
$brief = new OxPHP\Shared\Pool(numbered(), function () use (&$gone): void {
    $gone = true;
}, idleTimeoutMs: 5);
$brief->acquire()->release();
pauseUntil(function () use (&$gone): bool {
    return $gone;
});
echo "end\n";
?>
--EXPECT--
# an unlimited wait on a local pool does not
the loop returned
a got 1
# a deadline does, until its wait ends
a: timeout
b got 1
# two objects of one name serve each other
a got 1
# the health check does not, and may suspend
destroy 1
destroy 2
# nor does the idle timeout
end
destroy 1
