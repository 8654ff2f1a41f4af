<?php

declare(strict_types=1);

namespace Lanepool\Tests;

/** As JSON, these are the named arguments of PDO's constructor. */
final class Account
{
    /** @param array<int, mixed> $options */
    public function __construct(
        public readonly string $dsn,
        public readonly string $username,
        public readonly string $password,
        public readonly array $options = [],
    ) {
    }
}
