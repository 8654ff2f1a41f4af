<?php

// A name's id and counters outlive requests and threads. Its resources do not.

declare(strict_types=1);

namespace Host;

use Lanepool\Scope;

require __DIR__ . '/../support/all.inc';

scenario(
    peak: 1,
    main: function (): void {
        foreach ([1, 2] as $round) {
            start('worker', 10);
            joinAll();
            // Only a host-scope pool's counters can be read from outside the extension.
            if (scope() === Scope::Host) {
                same(acquisitions('shared'), $round * 10 * 3);
            }
        }
        same([value('made'), value('destroyed')], [20, 20]);
        same(pool(name: 'other')->id() === value('id'), false);
    },
    worker: function (): void {
        $pool = $GLOBALS['pool'] = pool();
        same($pool->id(), value('id') ?: add('id', $pool->id()));
        counts($pool, [0, 0, 0]);
        $number = add('requests');
        same([borrow($pool), borrow($pool), borrow($pool)], [$number, $number, $number]);
    },
);
