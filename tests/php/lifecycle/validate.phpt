--TEST--
A resource that fails validation is destroyed, and the caller gets another
--INI--
log_errors=1
error_log=
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$pool = new Pool(numbered(), announceDestroy(...), 3, validate: function (object $resource): bool {
    echo "validate {$resource->id}\n";
    return match ($resource->id) {
        3 => false,
        2 => throw new RuntimeException('gone'),
        1 => !isset($resource->dead),
    };
});
echo capacity($pool), " made\n";
$pool->with(function (object $resource): void {
    echo "got {$resource->id}\n";
    $resource->dead = true;
});
$handle = $pool->tryAcquire();
echo "got {$handle->get()->id}\n";
show($pool);
?>
--EXPECTF--
3 made
validate 3
destroy 3
validate 2
Lanepool: the validate callback of pool #%d threw RuntimeException: gone in %s
destroy 2
validate 1
got 1
validate 1
destroy 1
got 4
in use 1, idle 0, waiting 0
destroy 4
