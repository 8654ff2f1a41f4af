--TEST--
Bad arguments are named, and use no budget
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

attempt(fn () => new Pool(numbered(), maxSize: 0));
attempt(fn () => new Pool(numbered(), maxSize: PHP_INT_MIN));
attempt(fn () => new Pool(numbered(), maxSize: (1 << 32) + 1));
attempt(fn () => new Pool(numbered(), idleTimeoutMs: -1));
attempt(fn () => new Pool(numbered(), idleTimeoutMs: PHP_INT_MAX));
attempt(fn () => new Pool('no_such_function'));

$pool = new Pool(numbered(), maxSize: 1);
attempt(fn () => $pool->acquireTimeout(0));
attempt(fn () => $pool->acquireTimeout(-1));
attempt(fn () => $pool->withTimeout(fn () => print "body\n", 0));
attempt(fn () => $pool->__construct(numbered()));
show($pool);

$values = [null, 42, [new stdClass()], STDIN, new stdClass()];
$pool = new Pool(function () use (&$values) { return array_shift($values); }, maxSize: 1);
attempt($pool->acquire(...));
attempt($pool->tryAcquire(...));
attempt(fn () => $pool->with(fn () => print "body\n"));
attempt(fn () => $pool->acquireTimeout(10));
show($pool);
echo capacity($pool), "\n";
?>
--EXPECTF--
OxPHP\Shared\TypeException: OxPHP\Shared\Pool::__construct(): Argument #3 ($maxSize) must be greater than 0
OxPHP\Shared\TypeException: OxPHP\Shared\Pool::__construct(): Argument #3 ($maxSize) must be greater than 0
OxPHP\Shared\TypeException: OxPHP\Shared\Pool::__construct(): Argument #3 ($maxSize) must be at most 1048576
OxPHP\Shared\TypeException: OxPHP\Shared\Pool::__construct(): Argument #4 ($idleTimeoutMs) must be greater than or equal to 0
nothing thrown
TypeError: OxPHP\Shared\Pool::__construct(): Argument #1 ($factory) must be a valid callback, %s
OxPHP\Shared\TypeException: OxPHP\Shared\Pool::acquireTimeout(): Argument #1 ($ms) must be greater than 0
OxPHP\Shared\TypeException: OxPHP\Shared\Pool::acquireTimeout(): Argument #1 ($ms) must be greater than 0
OxPHP\Shared\TypeException: OxPHP\Shared\Pool::withTimeout(): Argument #2 ($ms) must be greater than 0
OxPHP\Shared\SharedException: The pool is already constructed
in use 0, idle 0, waiting 0
OxPHP\Shared\TypeException: The pool's $factory must return an object, null returned
OxPHP\Shared\TypeException: The pool's $factory must return an object, int returned
OxPHP\Shared\TypeException: The pool's $factory must return an object, array returned
OxPHP\Shared\TypeException: The pool's $factory must return an object, resource returned
in use 0, idle 0, waiting 0
1
