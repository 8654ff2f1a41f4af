--TEST--
The script ends by exit in a fiber while others have values
--FILE--
<?php
use TaskLocal\{Counter, Loud};

require __DIR__ . '/local.inc';

$counter = new Counter();
$counter->count = 1;
register_shutdown_function(fn () => print "shutdown sees $counter->count\n");
$waiting = Counter::start(function () use ($counter): void {
    $counter->value = [$counter, Fiber::getCurrent()];
    Fiber::suspend();
});
Counter::start(function () use ($counter): void {
    $counter->count = 2;
    $counter->value = new ArrayObject();
    exit();
});
?>
--EXPECTF--
%Ashutdown sees 1
