<?php

/** @generate-class-entries */

namespace OxPHP\Shared;

/** @strict-properties */
final class Pool implements Shareable
{
    public function __construct(
        callable $factory,
        ?callable $destroy = null,
        int $maxSize = 32,
        int $idleTimeoutMs = 300000,
        ?string $name = null,
        \Lanepool\Scope $scope = \Lanepool\Scope::Process,
        ?callable $validate = null,
        ?callable $reset = null,
        ?callable $socket = null,
        int $maxLifetimeMs = 0,
        int $maxWaiters = 0,
        int $leakThresholdMs = 0
    ) {
    }

    public function acquire(): Pool\Handle
    {
    }

    public function tryAcquire(): ?Pool\Handle
    {
    }

    public function acquireTimeout(int $ms): Pool\Handle
    {
    }

    public function with(callable $body): mixed
    {
    }

    public function withTimeout(callable $body, int $ms): mixed
    {
    }

    public function stats(): Pool\Stats
    {
    }

    public function evict(): int
    {
    }

    public function id(): int
    {
    }

    public function invalidate(): void
    {
    }

    public function resize(int $maxSize): void
    {
    }

    public function close(): void
    {
    }

    public function __serialize(): array
    {
    }

    public function __unserialize(array $data): void
    {
    }
}
