<?php

declare(strict_types=1);

namespace Lanepool\Soak;

use Closure;

/** One face for both pool classes. */
interface Subject
{
    /** Runs `$body` on a lease, unless it is refused for a good reason. 0 is a try, and null no limit. */
    public function lend(?int $ms, Closure $body): void;

    /** Does something to the pool as a whole. */
    public function disturb(): void;

    /** Undoes what disturb() did to the limit and the breaker. */
    public function restore(): void;

    public function close(): void;

    /** The places that are in use or waited for. */
    public function taken(): int;
}
