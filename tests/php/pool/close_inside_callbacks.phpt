--TEST--
close() from the factory, a body or the destroy callback destroys each resource once
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

echo "factory:\n";
$pool = new Pool(function () use (&$pool) {
    $pool->close();
    return (object) ['id' => 1];
}, 'announceDestroy');
attempt($pool->acquire(...));
show($pool);

echo "body:\n";
$pool = loudPool();
echo $pool->with(function () use ($pool) {
    $pool->close();
    return "result\n";
});

echo "destroy:\n";
$destroyed = [];
$pool = new Pool(numbered(), function ($resource) use (&$pool, &$destroyed) {
    $destroyed[] = $resource->id;
    $pool->close();
}, 3);
capacity($pool);
$pool->acquire()->discard();
sort($destroyed);
echo implode(' ', $destroyed), "\n";
show($pool);
?>
--EXPECTF--
factory:
destroy 1
OxPHP\Shared\ClosedException: Pool #%d is closed
in use 0, idle 0, waiting 0
body:
destroy 1
result
destroy:
1 2 3
in use 0, idle 0, waiting 0
