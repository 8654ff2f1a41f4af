<?php

// A fatal error in the factory serves the waiter.

declare(strict_types=1);

namespace Host;

use Closure;
use OxPHP\Shared\Pool;

require __DIR__ . '/../support/all.inc';

servedBy(destroyed: 0, died: 1, holder: function (Pool $unused, Closure $block): void {
    borrow(pool(factory: function () use ($block): never {
        add('made');
        $block();
        fatal();
    }));
});
