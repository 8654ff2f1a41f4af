--TEST--
The idle timeout spares leased resources, young ones, and pools that turn it off
--FILE--
<?php
require __DIR__ . '/../helpers.inc';

$off = loudPool(1, 0);
$off->acquire();
$young = loudPool(1, 600_000);
$young->acquire();
$busy = loudPool(1, 20);
$handle = $busy->acquire();

outlastIdleTimeout(20);
show($off);
show($young);
show($busy);
?>
--EXPECT--
in use 0, idle 1, waiting 0
in use 0, idle 1, waiting 0
in use 1, idle 0, waiting 0
destroy 1
destroy 1
destroy 1
