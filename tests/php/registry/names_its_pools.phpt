--TEST--
Registry::pool() runs its factory once, and gives the pool the name
--FILE--
<?php
use Lanepool\Scope;
use OxPHP\Shared\Pool;
use OxPHP\Shared\Registry;

require __DIR__ . '/../helpers.inc';

$factory = function (): Pool {
    echo "factory\n";
    $pool = loudPool(5);
    $pool->resize(2);
    $pool->acquire();
    return $pool;
};
$pool = Registry::pool('db', $factory);
$twin = new Pool(numbered(), name: 'db');
var_dump($pool === Registry::pool('db', $factory), $pool->id() === $twin->id(), $twin->stats()->maxSize());
$pool->acquire();

$host = Registry::pool('7', fn () => new Pool(numbered(), scope: Scope::Host));
var_dump($host->id() === (new Pool(numbered(), name: '7', scope: Scope::Host))->id());
Registry::pool('same', fn () => new Pool(numbered(), name: 'same'));
echo json_encode(Registry::keys()), "\n";

unset($pool);
var_dump(Registry::remove('db'), Registry::remove('db'));
Registry::pool('db', $factory)->acquire();
echo "end\n";
?>
--EXPECTF--
factory
destroy 1
bool(true)
bool(true)
int(2)
bool(true)
["db","7","same"]
destroy 2
bool(true)
bool(false)
factory
destroy 1
end
destroy 2
