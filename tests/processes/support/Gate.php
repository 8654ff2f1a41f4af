<?php

declare(strict_types=1);

namespace Lanepool\Tests;

/** Keeps other processes asleep until it is opened or freed. */
final class Gate
{
    /** @var resource */
    private readonly mixed $file;

    public function __construct(public readonly string $path)
    {
        $this->file = fopen($path, 'ce');
        flock($this->file, LOCK_EX);
    }

    public function open(): void
    {
        flock($this->file, LOCK_UN);
    }

    public static function pass(string $path): void
    {
        $file = fopen($path, 're');
        // A signal interrupts it.
        do {
            $isOpen = flock($file, LOCK_SH);
        } while (!$isOpen);
    }
}
