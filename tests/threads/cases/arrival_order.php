<?php

// Threads are served in the order of their arrival, and a releaser goes to the back.

declare(strict_types=1);

namespace Host;

require __DIR__ . '/../support/all.inc';

scenario(
    peak: 1,
    main: function (): void {
        $pool = pool();
        $handle = $pool->acquire();
        foreach (range(1, 8) as $place) {
            same(start('waiter'), $place);
            untilWaiting($pool, $place);
        }
        $handle->release();
        $pool->with(fn () => same(add('served'), 9));
    },
    waiter: fn () => pool()->with(fn () => same(add('served'), worker())),
);
