<?php

// A time limit during a lease serves the waiter.

declare(strict_types=1);

namespace Host;

use Closure;
use OxPHP\Shared\Pool;

require __DIR__ . '/../support/all.inc';

servedBy(destroyed: 0, died: 1, holder: function (Pool $pool, Closure $block): void {
    $handle = $pool->acquire();
    $block();
    expectDeath('Maximum execution time');
    set_time_limit(1);
    until(fn (): bool => false);
});
