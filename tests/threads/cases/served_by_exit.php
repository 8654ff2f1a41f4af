<?php

// `exit` during a lease serves the waiter.

declare(strict_types=1);

namespace Host;

use Closure;
use OxPHP\Shared\Pool;

require __DIR__ . '/../support/all.inc';

servedBy(fn (Pool $pool, Closure $block) => $pool->with(function () use ($block): never {
    $block();
    exit;
}));
