--TEST--
evict() destroys the idle resources, counts them, and leaves leases alone
--FILE--
<?php
require __DIR__ . '/../helpers.inc';

$pool = loudPool(3);
var_dump($pool->evict());
$leased = $pool->acquire();
capacity($pool);
var_dump($pool->evict());
show($pool);
$leased->release();
echo $pool->acquire()->get()->id, "\n";
var_dump($pool->evict());
?>
--EXPECTF--
int(0)
destroy %d
destroy %d
int(2)
in use 1, idle 0, waiting 0
1
destroy 1
int(1)
