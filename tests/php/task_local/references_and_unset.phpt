--TEST--
A reference to a property, and unset(), belong to one task
--FILE--
<?php
use TaskLocal\{Counter, Loud};

require __DIR__ . '/local.inc';

$counter = new Counter();
$escaped = 1;
$fiber = Counter::start(function () use ($counter, &$escaped): void {
    $counter->count = &$escaped;
    unset($counter->value);
    Fiber::suspend();
    echo json_encode(get_object_vars($counter)), "\n";
});
$escaped = 5;
attempt(function () use (&$escaped) {
    $escaped = 'text';
});
foreach ($counter as $name => $_) {
    echo "$name ";
}
echo $counter->count, "\n";
$fiber->resume();
$escaped = 'no longer typed';
echo $escaped, "\n";
?>
--EXPECT--
TypeError: Cannot assign string to reference held by property TaskLocal\Counter::$count of type int
count value latest shared 0
{"count":5,"latest":"first","shared":null}
no longer typed
