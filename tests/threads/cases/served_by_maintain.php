<?php

// A thread sheds an idle slot in Lanepool\maintain().

declare(strict_types=1);

namespace Host;

use Closure;
use OxPHP\Shared\Pool;

require __DIR__ . '/../support/all.inc';

servedBy(function (Pool $pool, Closure $block): void {
    borrow($pool);
    $block();
    untilServed(\Lanepool\maintain(...));
});
