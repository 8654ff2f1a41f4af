<?php

declare(strict_types=1);

namespace Lanepool\Tests;

final class Clock
{
    /** How long anything may take before it counts as hung. */
    public const PATIENCE_MS = 30_000;

    /** Monotonic, and the same in every process. */
    public static function ms(): float
    {
        return hrtime(true) / 1e6;
    }
}
