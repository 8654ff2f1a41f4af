<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

use PDO;

/**
 * What programs may do on one database.
 *
 * In the SQL, {task} is the task's number, {other} any task's, and {n} a small number. No entry may
 * wait for another task: a task changes only its own row, and keeps only its own locks.
 */
abstract class Dialect
{
    /** The values of PDO's own attributes, the usual one first. */
    public const ATTRIBUTES = [
        PDO::ATTR_ERRMODE => [PDO::ERRMODE_EXCEPTION, PDO::ERRMODE_SILENT, PDO::ERRMODE_WARNING],
        PDO::ATTR_CASE => [PDO::CASE_NATURAL, PDO::CASE_UPPER],
        PDO::ATTR_DEFAULT_FETCH_MODE => [PDO::FETCH_NUM, PDO::FETCH_ASSOC],
        PDO::ATTR_STRINGIFY_FETCHES => [false, true],
    ];

    /**
     * The moves of each kind. One is SQL, a Step, or a list of those. The first setting must pin.
     *
     * @return array<string, list<string|Step|list<string|Step>>>
     */
    abstract public function entries(Setup $setup): array;

    /** @return list<array{0: string, 1?: array<int, mixed>}> What to prepare and keep. Each has one parameter. */
    public function statements(): array
    {
        return [
            ['SELECT letter, place FROM letters WHERE place > ? ORDER BY place'],
            ['SELECT id, balance FROM accounts WHERE id > ? ORDER BY id'],
            ['UPDATE accounts SET balance = balance + ? WHERE id = {task}'],
            ['INSERT INTO notes (body) VALUES (?)'],
        ];
    }

    /** @return array<int, list<mixed>> The values of the driver's client-side attributes, the usual one first. */
    abstract public function attributes(): array;

    /** @return non-empty-list<array<int, mixed>> Choices for the constructor's other options. */
    abstract public function options(): array;

    /** @return non-empty-list<list<string>> */
    abstract public function initSql(): array;

    /** @return non-empty-list<string> */
    abstract public function dsnSuffixes(): array;

    /** The query for the session's id, if sessions have one. */
    abstract public function backendId(): ?string;
}
