<?php

/** @generate-class-entries */

namespace OxPHP\Shared;

/**
 * @strict-properties
 * @not-serializable
 */
final class Registry
{
    private function __construct()
    {
    }

    public static function pool(string $key, callable $factory): Pool
    {
    }

    public static function remove(string $key): bool
    {
    }

    public static function keys(): array
    {
    }
}
