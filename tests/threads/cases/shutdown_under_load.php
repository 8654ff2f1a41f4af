<?php

// closeAll() at any moment ends every busy worker, and destroys each slot once.

declare(strict_types=1);

namespace Host;

use OxPHP\Shared\ClosedException;

require __DIR__ . '/../support/all.inc';

scenario(
    peak: 2,
    main: function (): void {
        same(count(takeAll(pool(2))), 2);
        foreach (range(1, 15) as $round) {
            array_map(fn (): int => start('worker'), range(1, 5));
            await('started', 5 * $round);
            await('jobs', value('jobs') + 7 * $round);
            \Lanepool\closeAll();
            joinAll();
            same(value('destroyed'), value('made'));
            counts(pool(2), [0, 0, 0]);
        }
    },
    worker: function (): void {
        $pool = pool(2);
        add('started');
        throws(ClosedException::class, function () use ($pool): never {
            while (true) {
                borrow($pool);
                add('jobs');
            }
        });
    },
);
