--TEST--
A fiber may suspend in the factory, a body and the destroy callback, while others use the pool
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$make = numbered();
$pause = fn (string $where) => Fiber::getCurrent() ? Fiber::suspend($where) : null;
$pool = new Pool(function () use ($make, $pause) {
    $pause('factory');
    return $make();
}, fn () => $pause('destroy'), 3);

$fiber = new Fiber(function () use ($pool, $pause) {
    $pool->with(fn () => $pause('body'));
    $pool->acquire()->discard();
});
for ($where = $fiber->start(); !$fiber->isTerminated(); $where = $fiber->resume()) {
    gc_collect_cycles();
    echo "$where: ", capacity($pool), " free\n";
}
echo capacity($pool), " free\n";
?>
--EXPECT--
factory: 2 free
body: 2 free
destroy: 2 free
3 free
