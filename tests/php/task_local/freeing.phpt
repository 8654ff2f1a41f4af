--TEST--
Values go with their task or their object, and the object is held weakly
--FILE--
<?php
use TaskLocal\{Counter, Loud};

require __DIR__ . '/local.inc';

$counter = new Counter();
$hold = fn (string $name, ?Closure $action = null) => Counter::start(function () use ($name, $action): void {
    $GLOBALS['counter']->value = new Loud($name, $action);
    Fiber::suspend();
});
// PHP serves an interrupt when it enters a function.
$mark = fn () => print "-\n";
$hold('returned')->resume();
$mark();
$hold('destroyed');
$mark();
attempt(fn () => $hold('thrown into')->throw(new Exception('stop')));

$fiber = $hold('with the object');
$counter = null;
$mark();
$fiber->resume();

$counter = new Counter();
$counter->value = [$counter, new Loud('cycle')];
Counter::start(fn () => null);
$counter = null;
gc_collect_cycles();
$mark();

$counter = new Counter();
$counter->shared = new Loud('object', function (): void {
    // Newer versions of PHP let a destructor switch fibers, here while the object is half freed.
    PHP_VERSION_ID < 80400 || Counter::start(fn () => null);
});
$counter->value = new stdClass();
$counter = null;

$counter = new Counter();
$counter->shared = new Loud('its object');
$hold('freeing its object', fn () => $GLOBALS['counter'] = null)->resume();
echo "end\n";
?>
--EXPECT--
returned freed
-
destroyed freed
-
thrown into freed
Exception: stop
with the object freed
-
cycle freed
-
object freed
freeing its object freed
its object freed
end
