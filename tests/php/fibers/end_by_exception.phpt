--TEST--
A task throws out of the loop, while fibers wait
--SKIPIF--
<?php require __DIR__ . '/revolt.inc'; skipUnlessRunnable(); ?>
--FILE--
<?php
use Fibers\AnyPool;

require __DIR__ . '/all.inc';

$pools = $held = [];
foreach ([false, true] as AnyPool::$async) {
    foreach ([0, LONG_MS] as $ms) {
        $pools[] = $pool = new AnyPool(reset: fn () => true);
        $held[] = $pool->take();
        spawn(fn () => $pool->borrow('first', $ms));
        start(fn () => $pool->borrow('second', $ms));
    }
}
pause();
register_shutdown_function(fn () => print("shutdown\n"));
spawn(fn () => throw new Exception('from a task'));
run();
?>
--EXPECTF--
Fatal error: Uncaught Exception: from a task in %a
shutdown
