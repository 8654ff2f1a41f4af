<?php

// The end of a request gives up its idle slot.

declare(strict_types=1);

namespace Host;

use Closure;
use OxPHP\Shared\Pool;

require __DIR__ . '/../support/all.inc';

servedBy(function (Pool $pool, Closure $block): void {
    $GLOBALS['kept'] = $pool;
    borrow($pool);
    $block();
});
