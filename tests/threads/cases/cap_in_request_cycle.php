<?php

// Six threads share two slots over requests that end in every way.

declare(strict_types=1);

namespace Host;

require __DIR__ . '/../support/all.inc';

scenario(
    peak: 2,
    main: function (): void {
        $pool = pool(2);
        $handles = takeAll($pool);
        array_map(fn (): int => start('worker', 60), range(1, 6));
        untilWaiting($pool, 6);
        array_map(fn (object $handle) => $handle->discard(), $handles);
        joinAll();
        same([value('served'), value('died')], [6 * 60, 6 * 20]);
        same(value('destroyed'), value('made') - 6 * 20);
        counts($pool, [0, 0, 0]);
        same(count(takeAll($pool)), 2);
    },
    worker: function (): void {
        $pool = $GLOBALS['pool'] = pool(2);
        $handle = $pool->acquire();
        $handle->get()->touch();
        add('served');
        match ((worker() + request()) % 6) {
            0 => $handle->release(),
            1 => $handle->discard(),
            2 => $GLOBALS['kept'] = [$handle],
            3 => exit,
            4, 5 => fatal(),
        };
    },
);
