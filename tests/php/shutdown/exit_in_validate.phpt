--TEST--
exit in the validate callback destroys its resource, and loses no permit
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$pool = new Pool(numbered(), announceDestroy(...), 2, validate: function (object $resource): void {
    if ($resource->id === 1) {
        exit();
    }
});
register_shutdown_function(function () use ($pool): void {
    show($pool);
    echo capacity($pool), " free\n";
    echo 'got ', $pool->acquire()->get()->id, "\n";
});
$pool->with(fn () => null);
$pool->with(fn () => null);
echo "not reached\n";
?>
--EXPECTF--
destroy 1
in use 0, idle 0, waiting 0
2 free
got 3
destroy %d
destroy %d
