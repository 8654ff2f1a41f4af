--TEST--
Fibers that are still suspended in callbacks unwind at the end of the script
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$make = numbered();
$pool = new Pool(function () use ($make) {
    $resource = $make();
    return $resource->id === 2 ? Fiber::suspend() : $resource;
}, function ($resource) {
    announceDestroy($resource);
    if ($resource->id === 3) {
        Fiber::suspend();
    }
}, 3);

$fibers = [
    new Fiber(fn () => $pool->with(fn () => Fiber::suspend())),
    new Fiber(fn () => $pool->acquire()),
    new Fiber(fn () => $pool->acquire()->discard()),
];
foreach ($fibers as $fiber) {
    $fiber->start();
}
show($pool);
exit;
?>
--EXPECT--
destroy 3
in use 3, idle 0, waiting 0
destroy 1
