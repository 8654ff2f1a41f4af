--TEST--
A fiber that has just been served exits, while others and the main flow wait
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
$pool = new AnyPool();
$last = $pool->take();
spawn(function () use ($pool): void {
    $pool->take();
    exit("exit\n");
});
spawn(fn () => $pool->give($last));
pause();
$pools[0]->borrow('main');
?>
--EXPECT--
exit
shutdown
