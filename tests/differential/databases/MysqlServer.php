<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

use PDO;
use PDOException;

/** MariaDB, or Oracle's MySQL. */
final class MysqlServer extends Server
{
    private const UNKNOWN_THREAD = 1094;

    private readonly bool $isMariaDb;

    public function __construct()
    {
        $dsn = self::locate('mysql');
        $admin = new PDO($dsn);
        $this->isMariaDb = str_contains($admin->getAttribute(PDO::ATTR_SERVER_VERSION), 'MariaDB');
        $address = strstr($dsn, ';user=', true);
        parent::__construct($admin, new MysqlDialect($this->isMariaDb), $address, 'tenant', bin2hex(random_bytes(16)));
        $admin->exec("CREATE USER tenant@'127.0.0.1' IDENTIFIED BY '$this->password'");
        $this->install('mysql.sql');
        if ($this->isMariaDb) {
            // Otherwise a new session inherits FOUND_ROWS() from its thread's last one.
            $admin->exec('SET GLOBAL thread_cache_size = 0');
            $admin->exec('CREATE SEQUENCE tickets NOCACHE ENGINE = MyISAM');
        }
        $admin->exec(MysqlDialect::SEED);
        foreach (range(1, self::DRAWS) as $ignored) {
            $admin->exec("INSERT INTO seeded VALUES (CONCAT(RAND(), ' ', RAND()))");
        }
    }

    public function restore(): void
    {
        $this->admin->exec('UPDATE accounts SET balance = 0; TRUNCATE notes; DELETE FROM watched'
            . ($this->isMariaDb ? '; ALTER SEQUENCE tickets RESTART' : ''));
    }

    protected function isReleased(int $task): bool
    {
        return $this->column("SELECT IS_FREE_LOCK('lock $task') AND IS_FREE_LOCK('hidden $task')
            FROM accounts WHERE id = $task FOR UPDATE SKIP LOCKED") === [1];
    }

    protected function sessions(): array
    {
        return $this->column("SELECT id FROM information_schema.processlist WHERE user = 'tenant'");
    }

    protected function end(int $session): void
    {
        try {
            $this->admin->exec("KILL $session");
        } catch (PDOException $error) {
            // A session whose client has just closed it may have gone since it was listed.
            if ($error->errorInfo[1] !== self::UNKNOWN_THREAD) {
                throw $error;
            }
        }
    }

    protected function isGone(int $session): bool
    {
        return !in_array($session, $this->column('SHOW PROCESSLIST'), true);
    }
}
