<?php

/** @generate-class-entries */

namespace OxPHP\Shared\Pool;

/**
 * @strict-properties
 * @not-serializable
 */
final class Stats
{
    private function __construct()
    {
    }

    public function inUse(): int
    {
    }

    public function idle(): int
    {
    }

    public function waiting(): int
    {
    }

    public function size(): int
    {
    }

    public function maxSize(): int
    {
    }

    public function utilization(): float
    {
    }

    public function __debugInfo(): array
    {
    }
}
