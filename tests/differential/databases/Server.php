<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

use Lanepool\Tests\Check;
use Lanepool\Tests\Clock;
use Lanepool\Tests\Skipped;
use PDO;

/** A database with the programs' schema, as its administrator sees it. */
abstract class Server
{
    /** How many pairs of random numbers the table `seeded` has, which is more than a task draws. */
    protected const DRAWS = 50;
    /** The tables that programs change. */
    protected const TABLES = ['accounts', 'notes', 'watched'];

    public readonly string $version;

    /** @param string|null $user The tasks' account, which is no superuser. */
    protected function __construct(
        protected readonly PDO $admin,
        public readonly Dialect $dialect,
        public readonly string $dsn,
        public readonly ?string $user = null,
        public readonly ?string $password = null,
    ) {
        $this->version = strtok($admin->getAttribute(PDO::ATTR_SERVER_VERSION), ' ');
    }

    public function hasSessions(): bool
    {
        return $this->dialect->backendId() !== null;
    }

    /** @return array<string, list<list<mixed>>> */
    public function contents(): array
    {
        $rows = fn (string $table) => $this->admin->query("SELECT * FROM $table ORDER BY 1")->fetchAll(PDO::FETCH_NUM);
        return array_combine(static::TABLES, array_map($rows, static::TABLES));
    }

    /** Waits until the server has freed the task's locks and ended its transaction, and says whether it has. */
    public function awaitRelease(int $task, int $patienceMs): bool
    {
        return self::await(fn (): bool => $this->isReleased($task), $patienceMs);
    }

    /** Ends one session of the tasks' account or all of them, and waits until they have gone. */
    public function kill(?int $session = null): void
    {
        foreach ($session === null ? $this->sessions() : [$session] as $id) {
            // MySQL forgets a KILL that arrives during a reset.
            $isGone = function () use ($id): bool {
                $this->end($id);
                return $this->isGone($id);
            };
            Check::that(self::await($isGone, Clock::PATIENCE_MS), "session $id stays");
        }
    }

    /** Puts the tables and the sequences back as they were at first. */
    abstract public function restore(): void;

    abstract protected function isReleased(int $task): bool;

    /** @return list<int> */
    abstract protected function sessions(): array;

    abstract protected function end(int $session): void;

    abstract protected function isGone(int $session): bool;

    /** The administrator's DSN, from tests/php/servers. */
    protected static function locate(string $driver): string
    {
        $dsn = getenv('LANEPOOL_' . strtoupper($driver) . '_DSN');
        return $dsn && extension_loaded("pdo_$driver")
            ? $dsn
            : throw new Skipped("the server, or pdo_$driver, is not installed");
    }

    /** Runs a file of this folder, and adds the rows that every database has. */
    protected function install(string $file): void
    {
        $this->admin->exec(file_get_contents(__DIR__ . "/$file"));
        $this->admin->exec("INSERT INTO letters VALUES ('a', 1), ('b', 2), ('c', 3), ('d', 4), ('e', 5)");
        foreach (range(1, Plan::TASKS) as $task) {
            $this->admin->exec("INSERT INTO accounts VALUES ($task, 0); INSERT INTO names VALUES ('name $task')");
        }
    }

    /** @return list<mixed> */
    protected function column(string $sql): array
    {
        return $this->admin->query($sql)->fetchAll(PDO::FETCH_COLUMN);
    }

    /** Most waits are over within microseconds, so this polls faster at first than Check::eventually(). */
    private static function await(callable $condition, int $patienceMs): bool
    {
        $deadline = Clock::ms() + $patienceMs;
        for ($pause = 100; !$condition(); $pause = min(2 * $pause, 5000)) {
            if (Clock::ms() > $deadline) {
                return $condition();
            }
            usleep($pause);
        }
        return true;
    }
}
