<?php

declare(strict_types=1);

namespace Suspension;

use Closure;
use Fiber;
use PDO;

/** A lock on the test's table. While it is closed, each statement on that table waits on the server. */
final class Gate
{
    public readonly PDO $plain;

    public function __construct()
    {
        $this->plain = new PDO(dsn());
        freshTable($this->plain);
        array_map(fn ($value) => insert($this->plain, $value), ['a', 'b', 'c']);
    }

    public function close(): void
    {
        $this->plain->exec(pick(null, 'BEGIN; LOCK TABLE ' . table(), 'LOCK TABLES ' . table() . ' WRITE'));
    }

    public function open(): void
    {
        $this->plain->exec(pick(null, 'COMMIT', 'UNLOCK TABLES'));
    }

    public function waiting(): int
    {
        return (int) one($this->plain, pick(
            null,
            "SELECT COUNT(*) FROM pg_locks WHERE NOT granted AND relation = '" . table() . "'::regclass",
            "SELECT COUNT(*) FROM information_schema.processlist
                WHERE state LIKE 'Waiting for table%' AND info LIKE '%" . table() . "%'",
        ));
    }

    /** Closes the gate, and gives a task that has run `$body` until it waits there. */
    public function hold(Closure $body): Fiber
    {
        $this->close();
        $task = launch($body);
        $this->awaitWaiting(1);
        return $task;
    }

    public function awaitWaiting(int $count): void
    {
        pauseUntil(fn () => $this->waiting() === $count);
    }
}
