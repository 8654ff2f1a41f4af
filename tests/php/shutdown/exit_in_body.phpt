--TEST--
exit in a body releases the resource, which is destroyed at the end
--FILE--
<?php
require __DIR__ . '/../helpers.inc';

$pool = loudPool(1);
register_shutdown_function(fn () => show($pool));
$pool->with(fn () => exit("exit\n"));
echo "not reached\n";
?>
--EXPECT--
exit
in use 0, idle 1, waiting 0
destroy 1
