<?php

declare(strict_types=1);

namespace Host;

/** A resource that the host counts as 'open', and that knows its thread. */
final class Connection
{
    public readonly int $number;
    private readonly int $owner;
    private readonly mixed $token;
    private bool $destroyed = false;

    public function __construct(public readonly mixed $stream = null)
    {
        $this->token = token('open');
        $this->number = add('made');
        $this->owner = worker();
    }

    /** Returns its number. */
    public function touch(): int
    {
        same(worker(), $this->owner);
        same($this->destroyed, false);
        return $this->number;
    }

    public function destroy(): void
    {
        $this->touch();
        $this->destroyed = true;
        add('destroyed');
    }
}
