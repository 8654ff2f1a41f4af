<?php

// The hit from PHP, on the protocol of src/foreign.rs.

declare(strict_types=1);

require __DIR__ . '/PlainHandle.php';
require __DIR__ . '/PlainPool.php';

$batch = 1024;
$body = static fn (object $resource): object => $resource;
$loops = [
    'handle' => static function (object $pool) use ($batch): void {
        for ($i = 0; $i < $batch; $i++) {
            $handle = $pool->acquire();
            $handle->get();
            $handle->release();
        }
    },
    'with' => static function (object $pool) use ($batch, $body): void {
        for ($i = 0; $i < $batch; $i++) {
            $pool->with($body);
        }
    },
];

while (($line = fgets(STDIN)) !== false) {
    [$name, $loop, , $slots, $time] = explode(' ', $line);
    $class = $name === 'extension' ? OxPHP\Shared\Pool::class : Lanepool\Perf\PlainPool::class;
    $pool = new $class(static fn (): object => new stdClass(), maxSize: (int) $slots);
    $start = hrtime(true);
    for ($pairs = 0; ($elapsed = hrtime(true) - $start) < (int) $time; $pairs += $batch) {
        $loops[$loop]($pool);
    }
    echo "$elapsed\n$pairs\n\n";
}
