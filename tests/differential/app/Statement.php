<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

use PDO;
use PDOException;
use PDOStatement;

/** A statement that a task keeps across steps. */
final class Statement
{
    /** Whether the client has all the rows of its last execution. */
    public bool $isBuffered = false;
    /** Whether its task has no more use for it. */
    public bool $isAbandoned = false;
    private bool $hasRows = false;

    public function __construct(public readonly PDOStatement $handle, private readonly bool $isCursor)
    {
    }

    /** @param list<mixed> $arguments */
    public function call(string $method, array $arguments, bool $buffers): mixed
    {
        // Without a result, pdo_sqlite's would crash.
        if ($method === 'getColumnMeta' && !$this->hasRows) {
            return null;
        }
        if (in_array($method, ['execute', 'closeCursor', 'nextRowset'], true)) {
            $this->hasRows = false;
        }
        $result = $this->handle->$method(...$arguments);
        if ($method === 'execute' && $result) {
            $this->hasRows = $this->handle->columnCount() > 0;
            $this->isBuffered = $buffers && !$this->isCursor;
        }
        // A temporary table has another number in each run.
        if ($method === 'getColumnMeta' && $result) {
            unset($result['pgsql:table_oid']);
        }
        return $result;
    }

    /**
     * The rows that have not been fetched. The reference reads them earlier than the pooled run, under
     * the attributes of that time, so they are given as text. Rows that were not buffered may be refused.
     *
     * @return list<string>
     */
    public function rest(): array
    {
        try {
            $rows = $this->hasRows ? $this->handle->fetchAll(PDO::FETCH_NUM) : [];
        } catch (PDOException) {
            return $this->isBuffered ? ['an error'] : [];
        }
        return array_map(fn (array $row): string => implode(' ', $row), $rows);
    }
}
