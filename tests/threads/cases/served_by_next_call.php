<?php

// A thread sheds an idle slot when it calls any pool, on the fast path too.

declare(strict_types=1);

namespace Host;

use Closure;
use OxPHP\Shared\Pool;
use stdClass;

require __DIR__ . '/../support/all.inc';

servedBy(function (Pool $pool, Closure $block): void {
    $other = new Pool(fn (): object => new stdClass());
    $other->acquire();
    borrow($pool);
    $block();
    untilServed($other->acquire(...));
});
