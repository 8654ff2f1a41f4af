--TEST--
Callbacks may call into their own pool, and drop it
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

echo "nested bodies:\n";
$pool = new Pool(numbered(), maxSize: 2);
echo $pool->with(fn ($a) => $pool->with(fn ($b) => "{$a->id} {$b->id}\n"));

echo "a factory that acquires:\n";
$pool = new Pool(function () use (&$pool) {
    return $pool->acquire();
}, maxSize: 3);
attempt($pool->acquire(...));
show($pool);

echo "a destroy callback that acquires:\n";
$pool = new Pool(numbered(), function ($resource) use (&$pool) {
    if ($resource->id === 1) {
        echo $pool->with(fn ($other) => "got {$other->id}\n");
    }
}, 2);
$pool->acquire()->discard();
show($pool);

echo "a body that drops the pool:\n";
$pool = loudPool();
$pool->with(function () use (&$pool) {
    $pool = null;
    echo "still running\n";
});
echo "end\n";
?>
--EXPECTF--
nested bodies:
1 2
a factory that acquires:
OxPHP\Shared\DeadlockException: Pool #%d would wait for ever: this worker holds every resource (in use: 3 of 3)
in use 0, idle 0, waiting 0
a destroy callback that acquires:
got 2
in use 0, idle 1, waiting 0
a body that drops the pool:
still running
destroy 1
end
