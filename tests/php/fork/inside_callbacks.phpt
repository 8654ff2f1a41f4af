--TEST--
A child that is forked inside a callback leaves that call's resource to the parent
--EXTENSIONS--
pcntl
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

foreach (['factory', 'socket', 'body', 'reset', 'validate', 'destroy'] as $where) {
    $forkIn = $where;
    $isChild = false;
    $count = 0;
    $hook = function (string $name) use (&$forkIn, &$isChild): Closure {
        return function (?object $resource = null) use ($name, &$forkIn, &$isChild): void {
            echo $isChild && $resource?->id === 1 ? "$name on the parent's resource\n" : '';
            if ($name === $forkIn) {
                $forkIn = null;
                $isChild = forked();
            }
        };
    };
    $pool = new Pool(function () use ($hook, &$count): object {
        $resource = (object) ['id' => ++$count];
        $hook('factory')();
        return $resource;
    }, $hook('destroy'), 2, validate: $hook('validate'), reset: $hook('reset'), socket: $hook('socket'));

    echo "$where\n";
    attempt(function () use ($pool, $hook): void {
        $pool->with($hook('body'));
        $pool->acquire()->discard();
    });
    echo capacity($pool), " free\n";
    $pool->close();
    if ($isChild) {
        exit();
    }
}
?>
--EXPECTF--
factory
OxPHP\Shared\SharedException: Pool #%d: this acquire belongs to the parent process
2 free
child ended
nothing thrown
2 free
socket
OxPHP\Shared\SharedException: Pool #%d: this acquire belongs to the parent process
2 free
child ended
nothing thrown
2 free
body
nothing thrown
2 free
child ended
nothing thrown
2 free
reset
nothing thrown
2 free
child ended
nothing thrown
2 free
validate
OxPHP\Shared\SharedException: Pool #%d: this acquire belongs to the parent process
2 free
child ended
nothing thrown
2 free
destroy
nothing thrown
2 free
child ended
nothing thrown
2 free
