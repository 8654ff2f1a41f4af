--TEST--
The time limit ends a blocked acquire, which leaves the queue
--INI--
hard_timeout=0
--FILE--
<?php
require __DIR__ . '/../helpers.inc';

$pool = loudPool(1);
$held = $pool->acquire();
register_shutdown_function(fn () => show($pool));

// Most builds count CPU time, of which a wait uses none: there, send the timer's signal by hand.
ob_start();
phpinfo(INFO_GENERAL);
if (!str_contains(ob_get_clean(), 'Zend Max Execution Timers => enabled')) {
    $sender = proc_open(['sh', '-c', 'sleep 1; kill -s PROF ' . getmypid()], [], $pipes);
}
set_time_limit(2);
$pool->acquireTimeout(20_000);
?>
--EXPECTF--
Fatal error: Maximum execution time of 2 seconds exceeded in %A
in use 1, idle 0, waiting 0
