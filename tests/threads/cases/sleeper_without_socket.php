<?php

// A sleeping thread's slot without a socket stays its own, and a timeout says so.

declare(strict_types=1);

namespace Host;

use OxPHP\Shared\OperationTimeoutException;

require __DIR__ . '/../support/all.inc';

scenario(
    peak: 1,
    main: function (): void {
        start('sleeper');
        await('asleep');
        $error = throws(OperationTimeoutException::class, fn () => pool()->acquireTimeout(150));
        same(str_contains($error->getMessage(), 'idle elsewhere: 1'), true);
        same([value('made'), value('destroyed')], [1, 0]);
        add('gave up');
    },
    sleeper: function (): void {
        $pool = pool();
        borrow($pool);
        add('asleep');
        await('gave up');
    },
);
