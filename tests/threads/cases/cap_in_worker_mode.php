<?php

// Eight long scripts share three slots, and only its own thread touches each.

declare(strict_types=1);

namespace Host;

use OxPHP\Shared\OperationTimeoutException;

require __DIR__ . '/../support/all.inc';

scenario(
    peak: 3,
    main: function (): void {
        $pool = pool(3);
        $handles = takeAll($pool);
        array_map(fn (): int => start('worker'), range(1, 8));
        untilWaiting($pool, 8);
        array_map(fn (object $handle) => $handle->discard(), $handles);
        joinAll();
        same(value('jobs'), 8 * 1000);
        same(value('destroyed'), value('made'));
        counts($pool, [0, 0, 0]);
    },
    worker: function (): void {
        $check = fn (Connection $connection): bool => $connection->touch() % 17 !== 0;
        $pool = worker() % 2 ? pool(3) : pool(3, validate: $check, reset: $check);
        borrow($pool);
        mt_srand(worker());
        for ($job = 0; $job < 1000; $job++) {
            try {
                $handle = match (mt_rand(0, 9)) {
                    0 => $pool->tryAcquire(),
                    1 => $pool->acquireTimeout(1),
                    default => $pool->acquire(),
                };
            } catch (OperationTimeoutException) {
                $handle = null;
            }
            $handle?->get()->touch();
            match (mt_rand(0, 49)) {
                0 => $handle?->discard(),
                1 => $pool->evict(),
                2 => $pool->invalidate(),
                3, 4, 5, 6 => usleep(50),
                default => null,
            };
            $handle?->release();
            add('jobs');
        }
    },
);
