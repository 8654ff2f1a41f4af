<?php

// A release serves a waiter on another thread.

declare(strict_types=1);

namespace Host;

use Closure;
use OxPHP\Shared\Pool;

require __DIR__ . '/../support/all.inc';

servedBy(function (Pool $pool, Closure $block): void {
    $pool->with($block);
    await('served');
});
