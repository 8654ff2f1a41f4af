--TEST--
A handle keeps its pool alive until it is released, and freeing the pool destroys its resources
--FILE--
<?php
require __DIR__ . '/../helpers.inc';

$pool = loudPool();
$weak = WeakReference::create($pool);
$handle = $pool->acquire();
unset($pool);
gc_collect_cycles();
echo $handle->get()->id, "\n";
show($weak->get());
unset($handle);
var_dump($weak->get());

foreach (['release', 'discard'] as $end) {
    $weak = WeakReference::create($pool = loudPool());
    $handle = $pool->acquire();
    unset($pool);
    $handle->$end();
    var_dump($weak->get());
}
?>
--EXPECT--
1
in use 1, idle 0, waiting 0
destroy 1
NULL
destroy 1
NULL
destroy 1
NULL
