<?php

/* The router of many_requests.phpt: each request ends badly, in the way that its path names. */

declare(strict_types=1);

use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$way = trim($_SERVER['REQUEST_URI'], '/');
$failIn = static fn (string $place) => $way === $place ? fatal() : null;

if ($way === 'health') {
    $pool = new Pool(numbered(), maxSize: 2);
    Lanepool\maintain();
    preg_match('/^RssAnon:\s*(\d+)/m', file_get_contents('/proc/self/status'), $match);
    exit(json_encode([capacity($pool), count(scandir('/proc/self/fd')), (int) $match[1]]));
}

// Many pools, so that one which is not freed shows in the process's memory.
$handles = [];
for ($i = 0; $i < 20; $i++) {
    $pool = new Pool(static function () use ($failIn, $i): object {
        $i === 19 && $failIn('factory');
        return (object) ['file' => fopen(__FILE__, 'r')];
    }, static fn () => $failIn('destroy'), 2, 5);
    $handles[] = $pool->acquire();
    $pool->acquire();
}

$pool->with(static function () use ($failIn, $way): void {
    $failIn('body');
    match ($way) {
        'exit' => exit('exit'),
        'exception' => throw new RuntimeException(),
        'memory' => str_repeat('x', 1 << 30),
        default => null,
    };
});
$pool->evict();
