<?php

declare(strict_types=1);

namespace Lanepool\Perf;

use Lanepool\Tests\Check;
use Lanepool\Tests\Fpm;
use Lanepool\Tests\Request;
use PDO;

/** A php-fpm that serves page.php. It has a PostgreSQL role and a database of its own. */
final class Site
{
    /** How many connections the role may have beyond the budget. */
    private const MARGIN = 2;

    /** The size of a statement cache, in the set-ups that have one. */
    private const CACHE = 100;

    public readonly string $socket;
    public readonly string $script;

    private readonly string $name;
    private readonly string $home;
    private readonly ?PgBouncer $proxy;
    private readonly Fpm $fpm;

    /**
     * @param string $server Its host and port, as in a DSN.
     * @param string $setup One of those in page.php.
     */
    public function __construct(
        private readonly PDO $admin,
        string $server,
        string $name,
        private readonly string $setup,
        int $workers,
        int $budget,
    ) {
        [$this->name, $password] = [$name = "site_$name", bin2hex(random_bytes(16))];
        // Without a pool, backends that are still exiting would count against a limit.
        $limit = $setup === 'unpooled' ? -1 : $budget + self::MARGIN;
        $admin->exec("CREATE ROLE $name LOGIN PASSWORD '$password' CONNECTION LIMIT $limit");
        $admin->exec("CREATE DATABASE $name OWNER $name");
        $address = "$server;dbname=$name";
        (new PDO("pgsql:$address", $name, $password))->exec(file_get_contents(__DIR__ . '/page.sql'));

        // Under root the workers are nobody, who may not be able to read the checkout.
        $user = posix_geteuid() === 0 ? posix_getpwnam('nobody') : posix_getpwuid(posix_geteuid());
        $this->home = "/dev/shm/lanepool-perf-$setup-" . bin2hex(random_bytes(8));
        mkdir($this->home, 0700);
        chown($this->home, $user['uid']);
        $this->socket = "$this->home/fpm/socket";
        $this->script = "$this->home/page.php";
        copy(__DIR__ . '/page.php', $this->script);
        copy(__DIR__ . '/hits.php', "$this->home/hits.php");

        $cache = str_ends_with($setup, 'cached') ? self::CACHE : 0;
        $this->proxy = str_starts_with($setup, 'pgbouncer')
            ? new PgBouncer($this->home, $user['name'], strtr($address, ';', ' '), $name, $password, $budget, $cache)
            : null;
        $address = $this->proxy->address ?? $address;
        $autoPool = ['php_admin_value[lanepool.auto_pool]' => $budget];
        $this->fpm = new Fpm("$this->home/fpm", $this->script, $workers, [
            'user' => $user['uid'],
            'group' => $user['gid'],
            'php_admin_value[lanepool.dir]' => "$this->home/pools",
            'env[DSN]' => "'pgsql:$address'",
            'env[ROLE]' => $name,
            'env[PASSWORD]' => "'$password'",
            'env[SETUP]' => $setup,
            'env[BUDGET]' => $budget,
        ] + match ($setup) {
            'auto', 'few' => $autoPool,
            'cached' => $autoPool + ['php_admin_value[lanepool.auto_pool_statement_cache]' => $cache],
            'recycled' => $autoPool + ['pm.max_requests' => 200],
            'ondemand' => $autoPool + ['pm' => 'ondemand'],
            default => [],
        });
    }

    public function __destruct()
    {
        $this->fpm->stop();
        $this->proxy?->stop();
        exec('rm -r ' . escapeshellarg($this->home));
    }

    /** How many sessions the server has begun for this site. It fails if an open one lacks TLS. */
    public function sessions(): int
    {
        [$sessions, $plaintext] = $this->admin->query(<<<SQL
            SELECT sessions, (SELECT count(*) FROM pg_stat_activity JOIN pg_stat_ssl USING (pid)
                              WHERE usename = '$this->name' AND NOT ssl)
            FROM pg_stat_database WHERE datname = '$this->name'
            SQL)->fetch(PDO::FETCH_NUM);
        Check::same(0, $plaintext, "sessions of $this->name without TLS");
        return $sessions;
    }

    /** How many statements a cache has spared the server from preparing. */
    public function cacheHits(): int
    {
        $variables = ['REQUEST_METHOD' => 'GET', 'SCRIPT_FILENAME' => "$this->home/hits.php"];
        return match ($this->setup) {
            'cached' => (new Request("unix://$this->socket", $variables))->result(),
            'pgbouncer_cached' => $this->proxy->cacheHits(),
            default => 0,
        };
    }
}
