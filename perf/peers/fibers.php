<?php

// Async\Pool and a FIFO pool in PHP, on the protocol of src/foreign.rs.

declare(strict_types=1);

use Lanepool\Perf\OnRevolt;

require __DIR__ . '/FifoPool.php';
require __DIR__ . '/OnRevolt.php';

OnRevolt::load();
// 10,000 fibers' stacks need the room, and a collection would land in one pool's turn.
ini_set('memory_limit', '-1');
gc_disable();

$hits = static function (object $pool, int $time): array {
    array_map($pool->release(...), [$pool->acquire(), $pool->acquire(), $pool->acquire()]);
    $start = hrtime(true);
    for ($pairs = 0; ($elapsed = hrtime(true) - $start) < $time; $pairs += 1024) {
        for ($i = 0; $i < 1024; $i++) {
            $pool->release($pool->acquire());
        }
    }
    return [$elapsed, $pairs];
};

while (($line = fgets(STDIN)) !== false) {
    [$name, $loop, $fibers, $slots, $time] = explode(' ', $line);
    $class = $name === 'async' ? Async\Pool::class : Lanepool\Perf\FifoPool::class;
    $pool = new $class(static fn (): object => new stdClass(), max: (int) $slots);
    [$elapsed, $count] = match ($loop) {
        'hit' => $hits($pool, (int) $time),
        'bytes' => [OnRevolt::bytesForEach($pool, (int) $slots, (int) $fibers), 1],
        default => (new OnRevolt())->handOvers($pool, (int) $slots, (int) $fibers, (int) $time, $loop === 'yield'),
    };
    unset($pool);
    gc_collect_cycles();
    echo "$elapsed\n$count\n\n";
}
