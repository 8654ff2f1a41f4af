<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

/** One thing that a task does. The operation is a method of Task. */
final class Step
{
    private const RECENT = '/lastInsertId|lastval|currval|last_insert_|PREVIOUS VALUE|row_count|found_rows|changes\('
        . '|warning|error_count/i';

    /** @var list<mixed> */
    public readonly array $arguments;

    public function __construct(public readonly string $operation, mixed ...$arguments)
    {
        $this->arguments = $arguments;
    }

    /** Calls a method of PDO. */
    public static function call(string $method, mixed ...$arguments): self
    {
        return new self('call', $method, ...$arguments);
    }

    /** Whether it asks for a last id, a row count or warnings, which transaction mode may refuse. */
    public function readsRecentWork(): bool
    {
        return (bool) preg_match(self::RECENT, (string) ($this->arguments[0] ?? ''));
    }

    /** Whether the task has another session afterwards. */
    public function endsSession(): bool
    {
        return in_array($this->operation, ['release', 'releaseAll', 'free', 'recover'], true);
    }

    public function __toString(): string
    {
        return "$this->operation(" . implode(', ', array_map(Text::of(...), $this->arguments)) . ')';
    }
}
