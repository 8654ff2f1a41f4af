<?php

// evict() destroys the caller's idle slots, and marks other threads' for their owners.

declare(strict_types=1);

namespace Host;

require __DIR__ . '/../support/all.inc';

scenario(
    peak: 3,
    main: function (): void {
        start('worker');
        await('ready');
        $pool = pool(3);
        borrow($pool);
        same($pool->evict(), 1);
        same(value('destroyed'), 1);
        add('evicted');
    },
    worker: function (): void {
        $pool = pool(3);
        $leased = $pool->acquire();
        same(borrow($pool), 2);
        add('ready');
        await('evicted');

        same(borrow($pool), 4);
        untilDestroyed(2);
        same($leased->get()->touch(), 1);
    },
);
