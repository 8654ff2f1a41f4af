<?php

/** @generate-class-entries */

namespace OxPHP\Shared\Pool;

class Handle
{
    public function get(): mixed
    {
    }

    public function release(): void
    {
    }

    public function discard(): void
    {
    }

    public function __serialize(): array
    {
    }

    public function __unserialize(array $data): void
    {
    }
}
