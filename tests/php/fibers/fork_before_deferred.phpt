--TEST--
A release that was left to the loop before a fork is the parent's alone
--EXTENSIONS--
pcntl
--SKIPIF--
<?php require __DIR__ . '/revolt.inc'; skipUnlessRunnable(); ?>
--FILE--
<?php
use Fibers\AnyPool;
use Fibers\Dropped;

require __DIR__ . '/all.inc';

$children = [
    'acquires' => fn (AnyPool $pool) => $pool->borrow('child'),
    'runs the loop' => fn () => run(),
    'maintains' => fn () => Lanepool\maintain(),
    'closes' => fn (AnyPool $pool) => $pool->inner->close(),
    'exits' => fn () => null,
];
foreach ([false, true] as AnyPool::$async) {
    foreach ($children as $title => $child) {
        echo AnyPool::$async ? 'Async' : 'Shared', ", the child $title\n";
        $pool = new AnyPool(reset: fn (object $item) => print("reset $item->id\n"));
        $held = $pool->take();
        Dropped::now(fn () => $pool->give($held));
        inChild(fn () => $child($pool));
        run();
    }
}

echo "a destruction\n";
AnyPool::$async = false;
$pool = new AnyPool(destroy: announceDestroy(...));
Dropped::now($pool->take()->discard(...));
inChild(run(...));
run();
?>
--EXPECT--
Shared, the child acquires
child got 2
reset 2
child ended
reset 1
Shared, the child runs the loop
child ended
reset 1
Shared, the child maintains
child ended
reset 1
Shared, the child closes
child ended
reset 1
Shared, the child exits
child ended
reset 1
Async, the child acquires
child got 2
reset 2
child ended
reset 1
Async, the child runs the loop
child ended
reset 1
Async, the child maintains
child ended
reset 1
Async, the child closes
child ended
reset 1
Async, the child exits
child ended
reset 1
a destruction
child ended
destroy 1
