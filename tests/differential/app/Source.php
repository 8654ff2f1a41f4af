<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

use PDO;

/** Gives a host's tasks their PDO. The harness sends one to each host. */
abstract class Source
{
    public function __construct(protected readonly Setup $setup)
    {
    }

    /** @return array<int, mixed> The client-side attributes with which a task begins. */
    public function attributes(): array
    {
        return $this->setup->attributes;
    }

    /** Whether its host needs a scheduler. */
    public function hasLoop(): bool
    {
        return false;
    }

    /** @param array<int, mixed> $attributes */
    abstract public function open(array $attributes): PDO;

    /** Ends the calling task's session, by the method of Task that has this name. */
    abstract public function release(string $how): void;

    /** Takes a statement whose session is about to end. The function later gives its remaining rows. */
    abstract public function retire(Statement $statement): \Closure;

    /** Lets the shared object have these attributes. */
    public function align(array $attributes): void
    {
    }

    /** Notes that a task has set an attribute. */
    public function note(int $attribute, mixed $value): void
    {
    }

    /** Notes that a task has started. */
    public function enter(): void
    {
    }

    /** Notes that a task has ended. */
    public function leave(): void
    {
    }

    /** @return list<string> Runs and frees the retired statements, and lists those that were not refused. */
    public function sweep(): array
    {
        return [];
    }

    protected static function prepare(PDO $db): PDO
    {
        if ($db->getAttribute(PDO::ATTR_DRIVER_NAME) === 'sqlite') {
            $db->sqliteCreateFunction('twice', static fn (int $number): int => 2 * $number);
        }
        return $db;
    }
}
