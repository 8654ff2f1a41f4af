<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use Closure;
use SessionHandlerInterface;

/** A save handler that keeps nothing, and runs a closure in place of writing. */
final class SessionWriter implements SessionHandlerInterface
{
    public function __construct(private readonly Closure $write)
    {
    }

    public function write(string $id, string $data): bool
    {
        return ($this->write)();
    }

    public function open(string $path, string $name): bool
    {
        return true;
    }

    public function close(): bool
    {
        return true;
    }

    public function read(string $id): string
    {
        return '';
    }

    public function destroy(string $id): bool
    {
        return true;
    }

    public function gc(int $max_lifetime): int
    {
        return 0;
    }
}
