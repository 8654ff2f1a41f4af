--TEST--
with() returns the body's result, and releases before its exception goes on
--FILE--
<?php
require __DIR__ . '/../helpers.inc';

$pool = loudPool(1);
var_dump($pool->with(fn ($resource) => [$resource->id]), $pool->with(function () {}));
$pool->with(fn () => show($pool));

$error = new LogicException('from the body');
try {
    $pool->withTimeout(fn () => throw $error, 100);
} catch (LogicException $caught) {
    var_dump($caught === $error);
    show($pool);
}

$kept = 1;
$result = $pool->with(function &() use (&$kept) { return $kept; });
$result++;
echo $kept, "\n";

@$pool->with(function (&$resource) { $resource = null; });
echo $pool->with(fn ($resource) => $resource->id), "\n";
?>
--EXPECT--
array(1) {
  [0]=>
  int(1)
}
NULL
in use 1, idle 0, waiting 0
bool(true)
in use 0, idle 1, waiting 0
1
1
destroy 1
