--TEST--
Resources are made on demand, and the last one released goes out first
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$pool = loudPool(3);
show($pool);
$a = $pool->acquire();
$b = $pool->acquireTimeout(100);
show($pool);
$a->release();
$b->release();
show($pool);
echo $pool->tryAcquire()->get()->id, "\n";
echo $pool->with(fn ($resource) => $resource->id), "\n";
echo $pool->withTimeout(fn ($resource) => $resource->id, PHP_INT_MAX), "\n";

$default = new Pool(factory: numbered());
var_dump($default instanceof OxPHP\Shared\Shareable, $default->stats()->maxSize());
var_dump($pool->id() > 0, $pool->id() === $pool->id(), $pool->id() === $default->id());
var_dump($pool == $default);
?>
--EXPECTF--
in use 0, idle 0, waiting 0
in use 2, idle 0, waiting 0
in use 0, idle 2, waiting 0
2
2
2
bool(true)
int(32)
bool(true)
bool(true)
bool(false)
bool(false)
destroy %d
destroy %d
