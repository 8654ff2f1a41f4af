<?php

/* Holds a lease while the command, which is the argument, reads and steers the pool. */

declare(strict_types=1);

$command = escapeshellarg($argv[1]);
$pool = new OxPHP\Shared\Pool(fn (): object => new stdClass(), maxSize: 3, name: 'app', scope: Lanepool\Scope::Host);
$handle = $pool->acquire();

$entry = json_decode(shell_exec("$command show app --json"), true);
echo "in use: {$entry['in_use']} of {$entry['max_size']}";

shell_exec("$command breaker app open");
try {
    $pool->acquireTimeout(1000);
} catch (OxPHP\Shared\SharedException) {
    echo ', then refused';
}
