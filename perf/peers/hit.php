<?php

// The hit from PHP, on the protocol of src/foreign.rs.

declare(strict_types=1);

use OxPHP\Shared\Pool;

require __DIR__ . '/../../tests/processes/support/autoload.php';
require __DIR__ . '/PlainHandle.php';
require __DIR__ . '/PlainPool.php';
require __DIR__ . '/UnderFpm.php';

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
    'pair' => static function (object $pool) use ($batch): void {
        if ($pool instanceof SysvSemaphore) {
            for ($i = 0; $i < $batch; $i++) {
                sem_acquire($pool);
                sem_release($pool);
            }
            return;
        }
        for ($i = 0; $i < $batch; $i++) {
            $pool->acquire()->release();
        }
    },
    'construct' => static function (Closure $make) use ($batch): void {
        for ($i = 0; $i < $batch; $i++) {
            $make();
        }
    },
];
$loops['lifetime'] = $loops['handle'];
$factory = static fn (): object => new stdClass();

while (($line = fgets(STDIN)) !== false) {
    [$name, $loop, , $slots, $time] = explode(' ', $line);
    if ($loop === 'request') {
        echo ($fpm ??= new Lanepool\Perf\UnderFpm())->median($name, (int) $time), "\n1\n\n";
        continue;
    }
    if ($name === 'extension' && $loop === 'lifetime') {
        $name = 'lifetime';
    }
    $make = static fn (): object => match ($name) {
        'extension' => new Pool($factory, maxSize: (int) $slots),
        'lifetime' => new Pool($factory, maxSize: (int) $slots, maxLifetimeMs: 1_800_000),
        'process' => new Pool($factory, maxSize: (int) $slots, name: 'php'),
        'host' => new Pool($factory, maxSize: (int) $slots, name: 'php', scope: Lanepool\Scope::Host),
        'class' => new Lanepool\Perf\PlainPool($factory, maxSize: (int) $slots),
        // Key 0 makes a private one.
        'semaphore' => sem_get(0, (int) $slots),
    };
    $pool = $loop === 'construct' ? $make : $make();
    $start = hrtime(true);
    for ($pairs = 0; ($elapsed = hrtime(true) - $start) < (int) $time; $pairs += $batch) {
        $loops[$loop]($pool);
    }
    if ($pool instanceof SysvSemaphore) {
        sem_remove($pool);
    }
    unset($pool);
    echo "$elapsed\n$pairs\n\n";
}
