<?php

// A thread that is parked in another pool sheds an idle slot, and waits on.

declare(strict_types=1);

namespace Host;

use OxPHP\Shared\Pool;
use stdClass;

require __DIR__ . '/../support/all.inc';

$other = fn (): Pool => pool(name: 'other', factory: fn (): object => new stdClass(), destroy: null);

scenario(
    peak: 1,
    main: function () use ($other): void {
        $pool = $other();
        $handle = $pool->acquire();
        start('holder');
        untilWaiting($pool);
        start('waiter');
        await('served');
        same($pool->stats()->waiting(), 1);
        $handle->release();
    },
    holder: function () use ($other): void {
        $pool = pool();
        borrow($pool);
        $other()->acquire();
        same(value('served'), 1);
    },
    waiter: function (): void {
        same(borrow(pool()), 2);
        add('served');
    },
);
