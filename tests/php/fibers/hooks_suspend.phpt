--TEST--
Factories and hooks may suspend, and may wait for another pool
--SKIPIF--
<?php require __DIR__ . '/revolt.inc'; skipUnlessRunnable(); ?>
--FILE--
<?php
use Fibers\AnyPool;

require __DIR__ . '/all.inc';

AnyPool::each('every callback suspends', function (): void {
    $make = numbered();
    $slow = fn (string $name, Closure $result): Closure => function (?object $item = null) use ($name, $result) {
        pause();
        echo "$name\n";
        return $result($item);
    };
    $pool = new AnyPool(
        factory: $slow('factory', fn () => $make()),
        destroy: $slow('destroy', fn () => null),
        reset: $slow('reset', fn (object $item): bool => $item->id > 1),
        validate: $slow('validate', fn () => true),
    );
    $pool->queue('a', 'b', 'c');
    run();
    $pool->inner->close();
});

AnyPool::each('a hung factory holds one place', function (): void {
    $make = numbered();
    $calls = 0;
    $pool = new AnyPool(2, function () use ($make, &$calls): object {
        $calls++ || Fiber::suspend();
        return $make();
    });
    $hung = start(fn () => $pool->borrow('hung'));
    $held = $pool->take();
    $pool->borrow('main', 5);
    $hung->resume();
});

AnyPool::each('each waiter gets its own failure of the factory', function (): void {
    $calls = 0;
    $pool = new AnyPool(factory: function () use (&$calls): object {
        pause();
        return ++$calls < 3 ? throw new Exception("failure $calls") : (object) ['id' => $calls];
    });
    $pool->queue('a', 'b', 'c');
    run();
});

AnyPool::each('a factory waits for another pool', function (): void {
    $inner = new AnyPool();
    $held = $inner->take();
    $outer = new AnyPool(factory: function () use ($inner): object {
        $inner->borrow('factory');
        return (object) ['id' => 'outer'];
    });
    $outer->queue('a', 'b');
    $inner->give($held);
    run();
});
?>
--EXPECT--
# every callback suspends
factory
a got 1
reset
destroy
factory
b got 2
reset
validate
c got 2
reset
destroy
# a hung factory holds one place
main: timeout
hung got 2
# each waiter gets its own failure of the factory
a: failure 1
b: failure 2
c got 3
# a factory waits for another pool
factory got 1
a got outer
b got outer
