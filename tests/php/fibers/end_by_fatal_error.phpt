--TEST--
A fiber that has just been served has a fatal error, while others and the main flow wait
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
register_shutdown_function(function () use ($pools, $held): void {
    $pools[1]->give($held[1]);
    $pools[2]->inner->close();
    echo "still usable\n";
});
$pool = new AnyPool();
$last = $pool->take();
start(function () use ($pool): void {
    $pool->take();
    fatal();
});
$pool->give($last);
$pools[0]->borrow('main');
?>
--EXPECTF--
Fatal error: Cannot redeclare %a
shutdown
still usable
