<?php

// Loops whose instructions `php_counts.py` counts: the loop's name, and how often it goes round.

declare(strict_types=1);

use Lanepool\Examples\FiberLoop;

require __DIR__ . '/../ffi/php/examples/FiberLoop.php';

[$name, $rounds] = [$argv[1], (int) $argv[2]];
$factory = static fn (): object => new stdClass();
$test = static fn (): bool => true;

if ($name === 'fiber-hand-over') {
    Lanepool\setScheduler($loop = new FiberLoop());
    $pool = new Async\Pool($factory, max: 1);
    $held = $pool->acquire();
    for ($fiber = 0; $fiber < 100; $fiber++) {
        $loop->spawn(static function () use ($pool, $rounds): void {
            for ($i = 0; $i < $rounds / 100; $i++) {
                $pool->release($pool->acquire());
            }
        });
    }
    $loop->spawn(static fn (): mixed => $pool->release($held));
    $loop->run();
    exit;
}

$pool = new OxPHP\Shared\Pool($factory, ...match ($name) {
    'hit' => [],
    'hit-with-a-lifetime' => ['maxLifetimeMs' => 1_800_000],
    'hit-with-checks' => ['maxLifetimeMs' => 1_800_000, 'validate' => $test, 'reset' => $test],
});
for ($i = 0; $i < $rounds; $i++) {
    $handle = $pool->acquire();
    $handle->get();
    $handle->release();
}
