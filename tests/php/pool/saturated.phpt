--TEST--
A full pool refuses a try, times out on schedule, and reports a certain deadlock
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$pool = new Pool(numbered(), maxSize: 2);
$held = [$pool->acquire(), $pool->acquire()];
var_dump($pool->tryAcquire());

$start = hrtime(true);
attempt(fn () => $pool->acquireTimeout(130));
$elapsedMs = (hrtime(true) - $start) / 1e6;
var_dump($elapsedMs >= 130 && $elapsedMs < 5000);
attempt(fn () => $pool->withTimeout(fn () => print "body\n", 1));

attempt($pool->acquire(...));
attempt(fn () => $pool->with(fn () => print "body\n"));
show($pool);
$held = null;
echo capacity($pool), "\n";
?>
--EXPECTF--
NULL
OxPHP\Shared\OperationTimeoutException: Pool #%d had no free resource within 130 ms (in use: 2 of 2, waiting: 0, idle elsewhere: 0)
bool(true)
OxPHP\Shared\OperationTimeoutException: Pool #%d had no free resource within 1 ms (in use: 2 of 2, waiting: 0, idle elsewhere: 0)
OxPHP\Shared\DeadlockException: Pool #%d would wait for ever: this worker holds every resource (in use: 2 of 2)
OxPHP\Shared\DeadlockException: Pool #%d would wait for ever: this worker holds every resource (in use: 2 of 2)
in use 2, idle 0, waiting 0
2
