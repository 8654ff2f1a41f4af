<?php

// A fatal error during a lease serves the waiter, once PHP has freed the resource.

declare(strict_types=1);

namespace Host;

use Closure;
use OxPHP\Shared\Pool;

require __DIR__ . '/../support/all.inc';

servedBy(destroyed: 0, died: 1, holder: function (Pool $pool, Closure $block): void {
    $pool->with(function () use ($block): never {
        $block();
        fatal();
    });
});
