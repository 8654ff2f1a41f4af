--TEST--
A scheduler gets one stream, which is closed once when the scheduler goes
--FILE--
<?php
require __DIR__ . '/../FiberLoop.php';

$streams = fn (): int => count(get_resources('stream'));
$pool = new Async\Pool(fn () => 1);
$before = $streams();
Lanepool\setScheduler(new Lanepool\Examples\FiberLoop());
echo $streams() - $before, "\n";
Lanepool\setScheduler(null);
echo $streams() - $before, "\n";
?>
--EXPECT--
1
0
