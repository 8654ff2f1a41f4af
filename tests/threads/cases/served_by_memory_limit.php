<?php

// A thread that runs out of memory with an idle slot serves the waiter.

declare(strict_types=1);

namespace Host;

use Closure;
use OxPHP\Shared\Pool;

require __DIR__ . '/../support/all.inc';

servedBy(destroyed: 0, died: 1, holder: function (Pool $pool, Closure $block): void {
    borrow($pool);
    $block();
    expectDeath('Allowed memory size');
    ini_set('memory_limit', '8M');
    $GLOBALS['text'] = str_repeat('x', 16 << 20);
});
