<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

use Lanepool\Tests\Skipped;
use PDO;

/** A file. A connection to it ends within the call that ends it, so there is never anything to wait for. */
final class SqliteServer extends Server
{
    protected const TABLES = [...parent::TABLES, 'children'];

    /** @param string $folder Does not exist yet. */
    public function __construct(string $folder, int $owner)
    {
        if (!extension_loaded('pdo_sqlite')) {
            throw new Skipped('pdo_sqlite is not installed');
        }
        mkdir($folder);
        touch("$folder/db");
        chown($folder, $owner);
        chown("$folder/db", $owner);
        $dsn = "sqlite:$folder/db";
        parent::__construct(new PDO($dsn, options: [PDO::ATTR_TIMEOUT => 0]), new SqliteDialect(), $dsn);
        $this->install('sqlite.sql');
    }

    public function restore(): void
    {
        $this->admin->exec('UPDATE accounts SET balance = 0;
            DELETE FROM notes; DELETE FROM watched; DELETE FROM children');
    }

    protected function isReleased(int $task): bool
    {
        return true;
    }

    protected function sessions(): array
    {
        return [];
    }

    protected function end(int $session): void
    {
    }

    protected function isGone(int $session): bool
    {
        return true;
    }
}
