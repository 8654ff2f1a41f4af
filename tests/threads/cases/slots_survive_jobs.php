<?php

// In worker mode each thread keeps its connection from one job to the next.

declare(strict_types=1);

namespace Host;

require __DIR__ . '/../support/all.inc';

scenario(
    peak: 3,
    main: function (): void {
        $pool = pool(3);
        array_map(fn (): int => start('worker'), range(1, 3));
        foreach (range(1, 50) as $job) {
            add('job');
            await('done', 3 * $job);
            counts($pool, [0, 3, 0]);
        }
        same([value('made'), value('destroyed')], [3, 0]);
        add('stop');
        joinAll();
        same(value('destroyed'), 3);
    },
    worker: function (): void {
        $pool = pool(3);
        foreach (range(1, 50) as $job) {
            await('job', $job);
            $number ??= borrow($pool);
            same(borrow($pool), $number);
            \Lanepool\maintain();
            gc_collect_cycles();
            add('done');
        }
        await('stop');
    },
);
