--TEST--
Stats is a frozen snapshot
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$pool = new Pool(numbered(), maxSize: 4);
$empty = $pool->stats();
$held = [$pool->acquire(), $pool->acquire()];
$pool->acquire();
$stats = $pool->stats();
var_dump($stats == $pool->stats(), $stats == $empty);
unset($held, $pool);

foreach ([$empty, $stats] as $s) {
    echo json_encode(
        [$s->inUse(), $s->idle(), $s->waiting(), $s->size(), $s->maxSize(), $s->utilization()],
        JSON_PRESERVE_ZERO_FRACTION,
    ), "\n";
}
var_dump($stats);
attempt(fn () => $stats->idle = 9);
attempt(fn () => new Pool\Stats());
?>
--EXPECTF--
bool(true)
bool(false)
[0,0,0,0,4,0.0]
[2,1,0,3,4,0.5]
object(OxPHP\Shared\Pool\Stats)#%d (4) {
  ["inUse"]=>
  int(2)
  ["idle"]=>
  int(1)
  ["waiting"]=>
  int(0)
  ["maxSize"]=>
  int(4)
}
Error: Cannot create dynamic property OxPHP\Shared\Pool\Stats::$idle
Error: Call to private OxPHP\Shared\Pool\Stats::__construct() from global scope
