--TEST--
A socket callback that throws or returns nonsense fails the acquire, and loses nothing
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$closed = fopen(__FILE__, 'r');
fclose($closed);
$pool = new Pool(numbered(), announceDestroy(...), 1, socket: function () use (&$answer): mixed {
    return $answer instanceof Throwable ? throw $answer : $answer;
});
$bad = [new LogicException('no socket'), '3', -1, 1 << 32, 999_999, $closed, fopen('php://memory', 'r'), new stdClass()];
foreach ([...$bad, null, 0, fopen(__FILE__, 'r')] as $answer) {
    attempt(fn () => $pool->acquire()->discard());
}
show($pool);
?>
--EXPECTF--
destroy 1
LogicException: no socket
destroy 2
OxPHP\Shared\TypeException: The pool's $socket must return an open descriptor, a stream that has one, a PDO or null, and this string is none of them
destroy 3
OxPHP\Shared\TypeException: The pool's $socket must return an open descriptor, a stream that has one, a PDO or null, and this int is none of them
destroy 4
OxPHP\Shared\TypeException: The pool's $socket must return an open descriptor, a stream that has one, a PDO or null, and this int is none of them
destroy 5
OxPHP\Shared\TypeException: The pool's $socket must return an open descriptor, a stream that has one, a PDO or null, and this int is none of them
destroy 6
OxPHP\Shared\TypeException: The pool's $socket must return an open descriptor, a stream that has one, a PDO or null, and this resource is none of them
destroy 7
OxPHP\Shared\TypeException: The pool's $socket must return an open descriptor, a stream that has one, a PDO or null, and this resource is none of them
destroy 8
OxPHP\Shared\TypeException: The pool's $socket must return an open descriptor, a stream that has one, a PDO or null, and this %s is none of them
destroy 9
nothing thrown
destroy 10
nothing thrown
destroy 11
nothing thrown
in use 0, idle 0, waiting 0
