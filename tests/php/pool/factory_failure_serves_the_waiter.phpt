--TEST--
A waiter gets the permit of a factory call that throws
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$calls = 0;
$pool = new Pool(function () use (&$calls) {
    if (++$calls === 1) {
        Fiber::suspend();
    }
    return (object) ['id' => $calls];
}, maxSize: 1);

// A signal handler may not switch fibers, so here the waiter's turn comes by way of a chore.
$fiber = new Fiber(fn () => attempt($pool->acquire(...)));
$fiber->start();
$other = new Pool(numbered(), function () use ($pool, $fiber) {
    show($pool);
    $fiber->throw(new RuntimeException('refused'));
}, idleTimeoutMs: 300);
$other->acquire();

echo $pool->acquireTimeout(20_000)->get()->id, "\n";
?>
--EXPECT--
in use 1, idle 0, waiting 1
RuntimeException: refused
2
