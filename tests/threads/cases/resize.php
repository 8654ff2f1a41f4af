<?php

// The limit is the smallest of the threads' sizes. Growth serves a waiter.

declare(strict_types=1);

namespace Host;

require __DIR__ . '/../support/all.inc';

scenario(
    peak: 3,
    main: function (): void {
        $pool = pool(2);
        start('worker');
        untilWaiting($pool);
        same(value('made'), 2);
        $pool->resize(5);
        await('grown');
        same($pool->stats()->maxSize(), 3);

        $pool->resize(1);
        add('shrunk');
        await('trimmed');
        unset($pool);
        add('left');
    },
    worker: function (): void {
        $pool = pool(3);
        $handles = takeAll($pool);
        same($pool->stats()->maxSize(), 2);
        $handles[] = $pool->acquire();
        add('grown');

        await('shrunk');
        $handles = [];
        same(value('open'), 1);
        same(count(takeAll($pool)), 1);
        add('trimmed');

        await('left');
        same(count(takeAll($pool)), 3);
    },
);
