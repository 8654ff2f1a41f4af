<?php

declare(strict_types=1);

namespace Lanepool\Perf;

use Lanepool\Tests\Check;
use Lanepool\Tests\Process;
use PDO;

/** A PgBouncer of our own in transaction mode. It listens on a Unix socket, which is faster than TCP. */
final class PgBouncer
{
    private const FIRST_WITH_CACHE = '1.21';

    /** In libpq's notation, as is `$server`. */
    public readonly string $address;

    private readonly Process $process;

    /** @var list<PDO> One for each server connection, once `cacheHits()` has needed them. */
    private array $clients = [];

    /** @param int $cache How many statements it keeps on each server connection. */
    public function __construct(
        string $folder,
        string $user,
        string $server,
        private readonly string $role,
        private readonly string $password,
        private readonly int $size,
        int $cache,
    ) {
        $settings = [
            'unix_socket_dir' => $folder,
            'listen_port' => 6432,
            'auth_type' => 'scram-sha-256',
            'auth_file' => "$folder/users",
            'pool_mode' => 'transaction',
            'default_pool_size' => $size,
            'server_tls_sslmode' => 'require',
            'log_connections' => 0,
            'log_disconnections' => 0,
        ];
        $settings += posix_geteuid() === 0 ? ['user' => $user] : [];
        $settings += self::hasCache() ? ['max_prepared_statements' => $cache] : [];

        $lines = ['[databases]', "site = $server", '[pgbouncer]'];
        foreach ($settings as $name => $value) {
            $lines[] = "$name = $value";
        }
        file_put_contents("$folder/pgbouncer.ini", implode("\n", $lines) . "\n");
        file_put_contents("$folder/users", "\"$role\" \"$password\"\n");
        $log = "$folder/pgbouncer.log";
        $this->process = new Process([self::program(), "$folder/pgbouncer.ini"], $log);
        $isSettled = fn (): bool => str_contains(file_get_contents($log), 'process up') || !$this->process->isRunning();
        Check::eventually(true, $isSettled, 'pgbouncer is ready');
        Check::that($this->process->isRunning(), "pgbouncer has ended:\n" . file_get_contents($log));
        $this->address = "host=$folder port=6432 dbname=site";
    }

    /** Why PDO cannot use its statement cache here. Older ones free a statement with SQL, which it does not follow. */
    public static function obstacleToCache(PDO $any): ?string
    {
        $libpq = strtok($any->getAttribute(PDO::ATTR_CLIENT_VERSION), ' ');
        if (self::hasCache() && PHP_VERSION_ID >= 80400 && (int) $libpq >= 17) {
            return null;
        }
        $found = sprintf('%s, %s and %s', self::version(), PHP_VERSION, $libpq);
        return 'it needs PgBouncer ' . self::FIRST_WITH_CACHE . ", PHP 8.4 and libpq 17, and this run had $found";
    }

    /** How often the server has run a named statement again, in the sessions that are open now. */
    public function cacheHits(): int
    {
        $options = [PDO::ATTR_EMULATE_PREPARES => true];
        while (count($this->clients) < $this->size) {
            $this->clients[] = new PDO("pgsql:$this->address", $this->role, $this->password, $options);
        }
        // Each transaction holds a different session.
        array_walk($this->clients, static fn (PDO $client): bool => $client->beginTransaction());
        $hits = 0;
        foreach ($this->clients as $client) {
            $sql = 'SELECT sum(greatest(generic_plans + custom_plans - 1, 0)) FROM pg_prepared_statements';
            $hits += (int) $client->query($sql)->fetchColumn();
            $client->commit();
        }
        return $hits;
    }

    public function stop(): void
    {
        $this->process->kill();
    }

    private static function program(): string
    {
        // Debian keeps it off a user's PATH.
        return exec('PATH=$PATH:/usr/sbin; command -v pgbouncer')
            ?: throw new \RuntimeException('pgbouncer was not found');
    }

    private static function version(): string
    {
        return sscanf(shell_exec(escapeshellarg(self::program()) . ' -V'), 'PgBouncer %s')[0];
    }

    private static function hasCache(): bool
    {
        return version_compare(self::version(), self::FIRST_WITH_CACHE, '>=');
    }
}
