<?php

// close() leaves other threads' slots and waits alone.

declare(strict_types=1);

namespace Host;

use OxPHP\Shared\ClosedException;

require __DIR__ . '/../support/all.inc';

scenario(
    peak: 1,
    main: function (): void {
        $pool = pool();
        $handle = $pool->acquire();
        start('waiter');
        untilWaiting($pool);
        $pool->close();
        throws(ClosedException::class, $pool->acquire(...));
        counts($pool, [1, 0, 1]);
        $handle->release();
        await('served');
    },
    waiter: function (): void {
        $pool = pool();
        same([borrow($pool), borrow($pool)], [2, 2]);
        add('served');
    },
);
