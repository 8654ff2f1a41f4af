--TEST--
Destroy callbacks that call into pools run one after another, not inside each other
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$other = new Pool(numbered());
$depth = $deepest = 0;
$pool = new Pool(numbered(), function () use (&$pool, $other, &$depth, &$deepest) {
    $deepest = max($deepest, ++$depth);
    $pool->stats();
    $other->with('is_object');
    Lanepool\maintain();
    $depth--;
}, 300);
capacity($pool);
var_dump($pool->evict(), $deepest);
show($pool);
?>
--EXPECT--
int(300)
int(1)
in use 0, idle 0, waiting 0
