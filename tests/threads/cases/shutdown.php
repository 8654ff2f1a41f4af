<?php

// A stop hook's closeAll() fails every waiter, and each thread destroys its own slots once.

declare(strict_types=1);

namespace Host;

use OxPHP\Shared\ClosedException;
use OxPHP\Shared\Pool;

require __DIR__ . '/../support/all.inc';

// Each thread also has an idle slot in a pool that it does not share.
$unshared = function (): Pool {
    $pool = new Pool(fn (): Connection => new Connection(), fn (Connection $it) => $it->destroy());
    borrow($pool);
    return $pool;
};

scenario(
    peak: 2 + 5,
    main: function (): void {
        start('holder');
        await('held');
        array_map(fn (): int => start('waiter'), range(1, 4));
        untilWaiting(pool(2), 4);

        start('stopHook');
        await('failed', 4);
        same(value('destroyed'), 4);
        add('stop');
        joinAll();
        same([value('made'), value('destroyed')], [7, 7]);
        counts(pool(2), [0, 0, 0]);
    },
    stopHook: \Lanepool\closeAll(...),
    holder: function () use ($unshared): void {
        [$own, $pool] = [$unshared(), pool(2)];
        $leased = $pool->acquire();
        borrow($pool);
        add('held');
        await('stop');

        throws(ClosedException::class, $pool->tryAcquire(...));
        \Lanepool\maintain();
        same(value('destroyed'), 6);
        $leased->get()->touch();
        $leased->release();
        same(value('destroyed'), 7);
    },
    waiter: function () use ($unshared): void {
        [$own, $pool] = [$unshared(), pool(2)];
        throws(ClosedException::class, worker() % 2 ? $pool->acquire(...) : fn () => $pool->acquireTimeout(600_000));
        until(function () use ($own): bool {
            return $own->stats()->size() === 0;
        });
        throws(ClosedException::class, $own->acquire(...));
        add('failed');
        await('stop');
    },
);
