<?php

declare(strict_types=1);

namespace Lanepool\Tests;

/** A resource that costs nothing, and cannot be revoked. */
final class Token
{
    public function __construct(private readonly ?Census $census)
    {
        $census?->enter();
    }

    public function __destruct()
    {
        $this->census?->leave();
    }
}
