--TEST--
Freeing an object leaves the slots of the others alone, and evict() marks them
--FILE--
<?php
use Lanepool\Scope;
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$factory = numbered();
$make = fn () => new Pool($factory, announceDestroy(...), name: 'freeing');
[$a, $b] = [$make(), $make()];
[$a->acquire(), $b->acquire()];
unset($a);
show($b);
echo $make()->evict(), "\n";
show($b);
?>
--EXPECTF--
destroy 1
in use 0, idle 1, waiting 0
destroy 2
0
in use 0, idle 0, waiting 0
