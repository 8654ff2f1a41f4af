--TEST--
Registry::pool() registers nothing when its factory fails or its pool cannot take the name
--FILE--
<?php
use Lanepool\Scope;
use OxPHP\Shared\Pool;
use OxPHP\Shared\Registry;

require __DIR__ . '/../helpers.inc';

$busy = new Pool(numbered());
$handle = $busy->acquire();
attempt(fn () => Registry::pool('', fn () => $busy));
attempt(fn () => Registry::pool('a', fn () => throw new LogicException('no pool')));
attempt(fn () => Registry::pool('a', fn () => new stdClass()));
attempt(fn () => Registry::pool('a', fn () => new Pool(numbered(), name: 'b')));
attempt(fn () => Registry::pool('a', fn () => new Pool(numbered(), maxSize: 5000)));
attempt(fn () => Registry::pool('a', fn () => $busy));
attempt(fn () => new Registry());
var_dump(Registry::keys());

$handle->release();
$busy->close();
attempt(fn () => Registry::pool('a', fn () => $busy)->acquire());
?>
--EXPECTF--
OxPHP\Shared\TypeException: OxPHP\Shared\Registry::pool(): Argument #1 ($key) must not be empty
LogicException: no pool
OxPHP\Shared\TypeException: OxPHP\Shared\Registry::pool(): Argument #2 ($factory) must return an OxPHP\Shared\Pool, %s returned
OxPHP\Shared\SharedException: Pool "b" cannot be registered: it has another name
OxPHP\Shared\SharedException: Pool #%d cannot be registered: a named pool's $maxSize must be at most 4096
OxPHP\Shared\SharedException: Pool #1 cannot be registered: the pool is still in use
Error: Call to private OxPHP\Shared\Registry::__construct() from global scope
array(0) {
}
OxPHP\Shared\ClosedException: Pool "a" is closed
