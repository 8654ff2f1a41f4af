<?php

declare(strict_types=1);

namespace Lanepool\Perf;

use Lanepool\Tests\Fpm;
use PDO;

/** A php-fpm that serves transaction.php, with a PostgreSQL role of its own. */
final class Site
{
    /** How many connections the role may have beyond the budget. */
    private const MARGIN = 2;

    public readonly string $socket;
    public readonly string $script;

    private readonly string $home;
    private readonly ?PgBouncer $proxy;
    private readonly Fpm $fpm;

    /**
     * @param 'moving'|'transaction'|'tls'|'pgbouncer'|'persistent' $setup
     * @param 'emulated'|'native' $prepares
     */
    public function __construct(string $setup, string $prepares, int $workers, int $budget)
    {
        $admin = getenv('LANEPOOL_PGSQL_DSN') ?: throw new \RuntimeException('PostgreSQL was not found');
        [$role, $password, $limit] = ["{$setup}_$prepares", bin2hex(random_bytes(16)), $budget + self::MARGIN];
        (new PDO($admin))->exec("CREATE ROLE $role LOGIN PASSWORD '$password' CONNECTION LIMIT $limit");

        // Under root the workers are nobody, who may not be able to read the checkout.
        $user = posix_geteuid() === 0 ? posix_getpwnam('nobody') : posix_getpwuid(posix_geteuid());
        $this->home = "/dev/shm/lanepool-perf-$role-" . bin2hex(random_bytes(8));
        mkdir($this->home, 0700);
        chown($this->home, $user['uid']);
        $this->socket = "$this->home/fpm/socket";
        $this->script = "$this->home/transaction.php";
        copy(__DIR__ . '/transaction.php', $this->script);

        $server = strtr(substr(strstr($admin, ';user=', true), strlen('pgsql:')), ';', ' ');
        $this->proxy = $setup === 'pgbouncer'
            ? new PgBouncer($this->home, $user['name'], $server, $role, $password, $budget)
            : null;
        $address = $this->proxy->address ?? $server;
        $tls = $setup === 'tls' ? 'require' : 'disable';
        $this->fpm = new Fpm("$this->home/fpm", $this->script, $workers, [
            'user' => $user['uid'],
            'group' => $user['gid'],
            'php_admin_value[lanepool.dir]' => "$this->home/pools",
            'env[DSN]' => "'pgsql:$address gssencmode=disable sslmode=$tls'",
            'env[ROLE]' => $role,
            'env[PASSWORD]' => "'$password'",
            'env[PREPARES]' => $prepares,
            'env[POOL_MAX]' => in_array($setup, ['moving', 'transaction', 'tls'], true) ? $budget : 0,
            'env[POOL_MODE]' => $setup === 'transaction' ? 'Transaction' : 'Session',
        ]);
    }

    public function __destruct()
    {
        $this->fpm->stop();
        $this->proxy?->stop();
        exec('rm -r ' . escapeshellarg($this->home));
    }
}
