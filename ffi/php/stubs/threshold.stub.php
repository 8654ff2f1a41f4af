<?php

/** @generate-class-entries */

namespace Lanepool;

/** @strict-properties */
final class ThresholdStrategy implements \Async\CircuitBreakerStrategy
{
    public readonly int $failures;
    public readonly int $cooldownMs;
    public readonly int $probes;

    public function __construct(int $failures = 5, int $cooldownMs = 1000, int $probes = 1)
    {
    }

    public function reportSuccess(mixed $source): void
    {
    }

    public function reportFailure(mixed $source, \Throwable $error): void
    {
    }

    public function shouldRecover(): bool
    {
    }
}
