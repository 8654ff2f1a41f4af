<?php

declare(strict_types=1);

namespace Lanepool\Perf;

use Lanepool\Tests\Check;
use Lanepool\Tests\Process;

/** A PgBouncer of our own in transaction mode. It listens on a Unix socket, which is faster than TCP. */
final class PgBouncer
{
    /** In libpq's notation, as is `$server`. */
    public readonly string $address;

    private readonly Process $process;

    public function __construct(string $folder, string $user, string $server, string $role, string $password, int $size)
    {
        // Debian keeps it off a user's PATH.
        $program = exec('PATH=$PATH:/usr/sbin; command -v pgbouncer')
            ?: throw new \RuntimeException('pgbouncer was not found');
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

        $lines = ['[databases]', "site = $server", '[pgbouncer]'];
        foreach ($settings as $name => $value) {
            $lines[] = "$name = $value";
        }
        file_put_contents("$folder/pgbouncer.ini", implode("\n", $lines) . "\n");
        file_put_contents("$folder/users", "\"$role\" \"$password\"\n");
        $log = "$folder/pgbouncer.log";
        $this->process = new Process([$program, "$folder/pgbouncer.ini"], $log);
        $isSettled = fn (): bool => str_contains(file_get_contents($log), 'process up') || !$this->process->isRunning();
        Check::eventually(true, $isSettled, 'pgbouncer is ready');
        Check::that($this->process->isRunning(), "pgbouncer has ended:\n" . file_get_contents($log));
        $this->address = "host=$folder port=6432 dbname=site";
    }

    public function stop(): void
    {
        $this->process->kill();
    }
}
