--TEST--
The limits are checked in order, and a pool is constructed once, and never copied
--FILE--
<?php
use Async\Pool;
use Lanepool\Scope;

require __DIR__ . '/../helpers.inc';
require __DIR__ . '/async.inc';

$make = fn (...$arguments) => attempt(fn () => new Pool(counting(), ...$arguments));
$make(min: -1, max: 0, healthcheckInterval: -1);
$make(min: 1, max: 0, healthcheckInterval: -1);
$make(min: 11, healthcheckInterval: -1);
$make(healthcheckInterval: -1);
$make(max: 4097, name: 'big');
$make(min: 1_048_577, max: PHP_INT_MAX);
$make(name: '');
$make(scope: Scope::Host);
$make(max: PHP_INT_MAX, healthcheckInterval: PHP_INT_MAX);
$make(beforeRelease: 'missing');

$pool = new Pool(counting());
echo count(takeAll($pool)), " by default\n";
attempt(fn () => $pool->__construct(counting()));
attempt(fn () => clone $pool);
attempt(fn () => serialize($pool));
attempt(fn () => $pool->extra = 1);

// A constructor's trace is the way to an object on which it has failed.
set_error_handler(function () use (&$raw): void {
    $raw = debug_backtrace()[1]['object'];
    throw new RuntimeException('stopped');
});
attempt(fn () => new Pool(counting(), min: 0.5));
$messages = [];
foreach ((new ReflectionClass($raw))->getMethods() as $method) {
    try {
        $method->isConstructor() || $method->invoke($raw, ...array_fill(0, $method->getNumberOfRequiredParameters(), null));
    } catch (Async\PoolException $error) {
        $messages[] = $error->getMessage();
    }
}
echo json_encode(array_count_values($messages)), "\n";
?>
--EXPECTF--
ValueError: Async\Pool::__construct(): Argument #6 ($min) must be >= 0
ValueError: Async\Pool::__construct(): Argument #7 ($max) must be >= 1
ValueError: Async\Pool::__construct(): Argument #6 ($min) must be <= max
ValueError: Async\Pool::__construct(): Argument #8 ($healthcheckInterval) must be >= 0
ValueError: Async\Pool::__construct(): Argument #7 ($max) must be <= 4096 in a named pool
ValueError: Async\Pool::__construct(): Argument #6 ($min) must be <= 1048576
ValueError: Async\Pool::__construct(): Argument #9 ($name) must not be empty
ValueError: Async\Pool::__construct(): Argument #9 ($name) must be given with Lanepool\Scope::Host
nothing thrown
TypeError: Async\Pool::__construct(): Argument #5 ($beforeRelease) must be a valid callback or null, %s
10 by default
Async\PoolException: Pool is already initialized
Error: Trying to clone an uncloneable object of class Async\Pool
Exception: Serialization of 'Async\Pool' is not allowed
Error: Cannot create dynamic property Async\Pool::$extra
RuntimeException: stopped
{"Pool is not initialized":13}
