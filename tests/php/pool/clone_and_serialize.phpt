--TEST--
A pool and a handle can be neither cloned nor serialized
--FILE--
<?php
require __DIR__ . '/../helpers.inc';

$pool = loudPool();
$handle = $pool->acquire();
foreach ([$pool, $handle] as $object) {
    attempt(fn () => clone $object);
    attempt(fn () => serialize([$object]));
    attempt(fn () => unserialize(sprintf('O:%d:"%s":0:{}', strlen($object::class), $object::class)));
}
show($pool);
?>
--EXPECT--
OxPHP\Shared\SharedException: OxPHP\Shared\Pool cannot be cloned
OxPHP\Shared\SharedException: OxPHP\Shared\Pool cannot be serialized
OxPHP\Shared\SharedException: OxPHP\Shared\Pool cannot be unserialized
OxPHP\Shared\SharedException: OxPHP\Shared\Pool\Handle cannot be cloned
OxPHP\Shared\SharedException: OxPHP\Shared\Pool\Handle cannot be serialized
OxPHP\Shared\SharedException: OxPHP\Shared\Pool\Handle cannot be unserialized
in use 1, idle 0, waiting 0
destroy 1
