--TEST--
The first of two suspended factories wins, and a fatal error leaves the registry sound
--FILE--
<?php
use Lanepool\Scope;
use OxPHP\Shared\Pool;
use OxPHP\Shared\Registry;

require __DIR__ . '/../helpers.inc';

$start = function (): Fiber {
    $fiber = new Fiber(fn () => Registry::pool('db', function (): Pool {
        Fiber::suspend();
        return loudPool();
    }));
    $fiber->start();
    return $fiber;
};
[$first, $second] = [$start(), $start()];
attempt(fn () => new Pool(numbered(), scope: Scope::Host));
$first->resume();
$second->resume();
var_dump($first->getReturn() === $second->getReturn());

register_shutdown_function(fn () => var_dump(Registry::keys()));
$first->getReturn()->with(fn () => Registry::pool('other', fatal(...)));
?>
--EXPECTF--
OxPHP\Shared\TypeException: %s must be given with Lanepool\Scope::Host
bool(true)

Fatal error: Cannot redeclare %a
array(1) {
  [0]=>
  string(2) "db"
}
