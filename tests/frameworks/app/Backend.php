<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use Lanepool\Adapters\Doctrine;
use PDO;

use function Lanepool\releaseAll;

/** A database without our tables, seen from outside the pool, and the documented configurations aimed at it. */
final class Backend
{
    public const SERVERS = ['pgsql', 'mysql'];
    public const ALL = ['sqlite', ...self::SERVERS];

    public readonly PDO $admin;
    /** @var array<string, string> */
    private array $address = [];
    private readonly string $poolName;

    private function __construct(public readonly string $driver, Sandbox $sandbox)
    {
        $dsn = $driver === 'sqlite' ? "sqlite:$sandbox->home/db" : getenv('LANEPOOL_' . strtoupper($driver) . '_DSN');
        if (!$dsn || !extension_loaded("pdo_$driver")) {
            throw new Skipped("this needs pdo_$driver and its database");
        }
        parse_str(strtr(explode(':', $dsn, 2)[1], ';', '&'), $this->address);
        if ($driver === 'sqlite') {
            $this->address = ['dbname' => "$sandbox->home/db", 'user' => '', 'password' => ''];
        }
        $this->poolName = basename($sandbox->home);
        // An earlier test's Connection may still be waiting for the cycle collector, with its locks.
        releaseAll();
        gc_collect_cycles();
        $this->admin = new PDO($dsn);
        $this->admin->exec('DROP TABLE IF EXISTS items; DROP TABLE IF EXISTS migrations');
    }

    /**
     * Makes a test for each driver.
     *
     * @param list<string> $drivers
     * @param array<string, callable(self, Sandbox): void> $tests
     * @return array<string, callable(Sandbox): void>
     */
    public static function each(array $drivers, array $tests): array
    {
        $all = [];
        foreach ($tests as $name => $test) {
            foreach ($drivers as $driver) {
                $all["$name, on $driver"] = fn (Sandbox $sandbox) => $test(new self($driver, $sandbox), $sandbox);
            }
        }
        return $all;
    }

    /**
     * @param array<string, mixed> $pool
     * @return array<string, mixed>
     */
    public function laravel(array $pool = []): array
    {
        return $this->example('laravel', $pool, [
            'driver' => $this->driver,
            'database' => $this->address['dbname'],
            'username' => $this->address['user'],
        ] + match ($this->driver) {
            'pgsql' => ['timezone' => 'Asia/Tokyo', 'schema' => 'public', 'isolation_level' => 'read committed'],
            'mysql' => ['timezone' => '+09:00', 'strict' => true, 'isolation_level' => 'read committed'],
            'sqlite' => ['foreign_key_constraints' => true],
        });
    }

    /**
     * @param array<string, mixed> $pool
     * @return array<string, mixed>
     */
    public function doctrine(array $pool = []): array
    {
        return $this->example('doctrine', $pool, $this->address + match ($this->driver) {
            'pgsql' => [],
            'mysql' => ['driverClass' => Doctrine\MySqlDriver::class],
            'sqlite' => ['driverClass' => Doctrine\SQLiteDriver::class, 'path' => $this->address['dbname']],
        });
    }

    public function createItems(): void
    {
        $id = $this->driver === 'sqlite' ? 'INTEGER' : 'SERIAL';
        $this->admin->exec("CREATE TABLE items (id $id PRIMARY KEY, name VARCHAR(20) UNIQUE, stock INT DEFAULT 0)");
    }

    /** @return list<string> What has been committed. */
    public function names(): array
    {
        return $this->admin->query('SELECT name FROM items ORDER BY name')->fetchAll(PDO::FETCH_COLUMN);
    }

    /** A query for the server's number for the session. */
    public function whoAmI(): string
    {
        return $this->driver === 'pgsql' ? 'SELECT pg_backend_pid() AS id' : 'SELECT CONNECTION_ID() AS id';
    }

    /** A statement that leaves a mark on the session. */
    public function mark(string $text): string
    {
        return $this->driver === 'pgsql' ? "SET test.mark = '$text'" : "SET @mark = '$text'";
    }

    public function readMark(): string
    {
        $mark = $this->driver === 'pgsql' ? "current_setting('test.mark', true)" : '@mark';
        return "SELECT COALESCE($mark, '') AS mark";
    }

    public function has(int $session): bool
    {
        $list = $this->driver === 'pgsql' ? 'pg_stat_activity WHERE pid' : 'information_schema.processlist WHERE id';
        return (bool) $this->admin->query("SELECT 1 FROM $list = $session")->fetch();
    }

    /** Returns when the server no longer lists the session. */
    public function kill(int $session): void
    {
        $this->admin->query($this->driver === 'pgsql' ? "SELECT pg_terminate_backend($session)" : "KILL $session");
        Check::eventually(false, fn (): bool => $this->has($session), 'it lives');
    }

    /**
     * @param array<string, mixed> $pool
     * @param array<string, mixed> $changes
     * @return array<string, mixed>
     */
    private function example(string $name, array $pool, array $changes): array
    {
        $config = $changes + array_intersect_key($this->address, ['port' => 1, 'password' => 1])
            + require __DIR__ . "/../examples/$name.php";
        $config['pool'] = $pool + ['name' => $this->poolName] + $config['pool'];
        if ($config['pool']['name'] === null) {
            unset($config['pool']['scope']);
        }
        return $config;
    }
}
