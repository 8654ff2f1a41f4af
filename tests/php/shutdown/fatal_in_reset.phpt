--TEST--
After a fatal error in the reset callback its resource is never used, and the rest of the pool is
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$pool = new Pool(numbered(), announceDestroy(...), 2, reset: function (object $resource): void {
    if ($resource->id === 1) {
        fatal();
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
Fatal error: Cannot redeclare %A
in use 1, idle 0, waiting 0
1 free
got 2
