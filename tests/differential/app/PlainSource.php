<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

use Closure;
use PDO;

/**
 * Each session of each task is a `new PDO`, which ends when the task drops it. This is the reference, unless its
 * host has `lanepool.auto_pool`.
 */
final class PlainSource extends Source
{
    public function open(array $attributes): PDO
    {
        $setup = $this->setup;
        $db = self::prepare(new PDO($setup->dsn, $setup->user, $setup->password, $attributes + $setup->options));
        array_map($db->exec(...), $setup->initSql);
        return $db;
    }

    public function release(string $how): void
    {
    }

    /** A statement would keep a plain connection open, so its rows are read now. */
    public function retire(Statement $statement): Closure
    {
        $rows = $statement->isBuffered ? $statement->rest() : [];
        return static fn (): array => $rows;
    }
}
