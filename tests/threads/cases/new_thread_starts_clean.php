<?php

// A thread that takes a dead one's place gets none of its slots, pools or limit.

declare(strict_types=1);

namespace Host;

use OxPHP\Shared\Registry;

require __DIR__ . '/../support/all.inc';

scenario(
    peak: 3,
    main: function (): void {
        $pool = pool(3);
        foreach (range(1, 12) as $round) {
            start('worker');
            joinAll();
            counts($pool, [0, 0, 0]);
        }
        same([value('registered'), value('died')], [12, 4]);
    },
    worker: function (): void {
        same(Registry::keys(), []);
        $pool = Registry::pool('shared', function (): object {
            add('registered');
            return pool(3);
        });
        $handles = takeAll($pool);
        $numbers = array_map(fn (object $handle): int => $handle->get()->touch(), $handles);
        same($numbers, range(3 * worker() - 2, 3 * worker()));

        // It leaves an idle slot, a lease and a lower limit behind.
        $handles[0]->discard();
        $handles[1]->release();
        $pool->resize(2);
        $GLOBALS['kept'] = $handles;
        match (worker() % 3) {
            0 => fatal(),
            1 => exit,
            2 => null,
        };
    },
);
