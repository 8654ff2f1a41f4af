--TEST--
A fork child has each task's values
--EXTENSIONS--
pcntl
--FILE--
<?php
use TaskLocal\{Counter, Loud};

require __DIR__ . '/local.inc';

$counter = new Counter();
$fiber = Counter::start(function () use ($counter): void {
    $counter->value = range(1, 3);
    Fiber::suspend();
    echo json_encode($counter->value), "\n";
});
if (pcntl_fork() > 0) {
    pcntl_wait($status);
}
echo json_encode($counter->value), ' ';
$fiber->resume();
?>
--EXPECT--
null [1,2,3]
null [1,2,3]
