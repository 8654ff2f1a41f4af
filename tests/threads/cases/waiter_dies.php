<?php

// A waiter that its time limit ends leaves the queue to the next.

declare(strict_types=1);

namespace Host;

require __DIR__ . '/../support/all.inc';

scenario(
    peak: 1,
    main: function (): void {
        $pool = pool();
        $handle = $pool->acquire();
        start('doomed', 2);
        until(fn (): bool => $pool->stats()->waiting() === 1 || value('died') === 1);
        start('waiter');
        await('died');
        untilWaiting($pool);
        $handle->discard();
        joinAll();
        counts($pool, [0, 0, 0]);
    },
    doomed: function (): void {
        if (request() === 2) {
            await('served');
            return;
        }
        $pool = pool();
        expectDeath('Maximum execution time');
        set_time_limit(1);
        $pool->acquire();
    },
    waiter: function (): void {
        same(borrow(pool()), 2);
        add('served');
    },
);
