<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

use Lanepool\Tests\Process;
use PDO;

final class PostgresServer extends Server
{
    public function __construct()
    {
        $dsn = self::locate('pgsql');
        $address = strstr($dsn, ';user=', true) . ';sslmode=disable;gssencmode=disable';
        $admin = new PDO($dsn, options: [PDO::ATTR_EMULATE_PREPARES => true]);
        parent::__construct($admin, new PostgresDialect(), $address, 'tenant', bin2hex(random_bytes(16)));
        $admin->exec("CREATE ROLE tenant LOGIN PASSWORD '{$this->verifier()}'; SET lock_timeout = '30s'");
        $this->install('postgres.sql');
        $admin->exec("SELECT setseed(0.5);
            INSERT INTO seeded SELECT random() || ' ' || random() FROM generate_series(1, " . self::DRAWS . ')');
    }

    public function restore(): void
    {
        $this->admin->exec("UPDATE accounts SET balance = 0 WHERE balance <> 0; DELETE FROM notes; DELETE FROM watched;
            SELECT setval('notes_id_seq', 1, false), setval('tickets', 1, false)");
    }

    protected function isReleased(int $task): bool
    {
        return $this->column("SELECT pg_try_advisory_xact_lock($task) AND pg_try_advisory_xact_lock(10$task)
            FROM accounts WHERE id = $task FOR UPDATE SKIP LOCKED") === [true];
    }

    protected function sessions(): array
    {
        return $this->column("SELECT pid FROM pg_stat_activity WHERE usename = 'tenant'");
    }

    protected function end(int $session): void
    {
        $this->admin->exec("SELECT pg_terminate_backend($session)");
    }

    /** A backend leaves pg_stat_activity before its socket closes, which happens only as its process ends. */
    protected function isGone(int $session): bool
    {
        return !Process::isAlive($session);
    }

    /** The password as SCRAM stores it, but with one iteration: the usual 4,096 would be most of a run's time. */
    private function verifier(): string
    {
        $salt = random_bytes(16);
        $salted = hash_pbkdf2('sha256', $this->password, $salt, 1, binary: true);
        $key = fn (string $name): string => hash_hmac('sha256', "$name Key", $salted, true);
        $parts = [$salt, hash('sha256', $key('Client'), true), $key('Server')];
        return vsprintf('SCRAM-SHA-256$1:%s$%s:%s', array_map(base64_encode(...), $parts));
    }
}
