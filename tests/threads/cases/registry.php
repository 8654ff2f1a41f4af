<?php

// Registry::pool() runs its factory once a thread, and joins the threads by its key.

declare(strict_types=1);

namespace Host;

use OxPHP\Shared\Pool;
use OxPHP\Shared\Registry;

require __DIR__ . '/../support/all.inc';

$shared = fn (): Pool => Registry::pool('key', function (): Pool {
    add('factories');
    return pool(2, name: scope() === \Lanepool\Scope::Host ? 'key' : null);
});

scenario(
    peak: 2,
    main: function () use ($shared): void {
        add('id', $shared()->id());
        start('worker');
        start('worker');
        await('held', 2);
        same($shared()->tryAcquire(), null);
        counts($shared(), [2, 0, 0]);
        same(value('factories'), 3);
        add('checked');
    },
    worker: function () use ($shared): void {
        same($shared()->id(), value('id'));
        $shared()->with(function (): void {
            add('held');
            await('checked');
        });
    },
);
