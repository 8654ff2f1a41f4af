<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use mysqli;
use PDO;
use PgSql\Connection;
use RuntimeException;

/** A connection that is opened as by an application which knows nothing of the pool. */
final class StockHandle
{
    private PDO|mysqli|Connection $handle;

    /** @param array<string, string|int> $settings See Login. */
    public function __construct(string $api, array $settings)
    {
        $this->handle = self::strictly(fn () => match ($api) {
            'pdo_pgsql', 'pdo_mysql' => new PDO(...self::pdoArguments($api, $settings)),
            'pg_connect' => pg_connect(self::join($settings, ' '), PGSQL_CONNECT_FORCE_NEW),
            'mysqli' => self::mysqli($settings),
        });
    }

    /** ext/pgsql keeps its newest link, so that has to be closed. */
    public function __destruct()
    {
        if ($this->handle instanceof Connection) {
            pg_close($this->handle);
        }
    }

    /**
     * @param array<string, string|int> $settings
     * @return array<string, mixed> The named arguments of PDO's constructor.
     */
    public static function pdoArguments(string $api, array $settings): array
    {
        if (str_contains($api, 'pg')) {
            return ['dsn' => 'pgsql:' . self::join($settings, ';')];
        }
        $prefix = class_exists(\Pdo\Mysql::class) ? 'Pdo\Mysql::ATTR_SSL_' : 'PDO::MYSQL_ATTR_SSL_';
        $options = $settings['sslmode'] === 'disable' ? [] : array_filter([
            constant("{$prefix}CA") => $settings['sslrootcert'],
            constant("{$prefix}CERT") => $settings['sslcert'] ?? null,
            constant("{$prefix}KEY") => $settings['sslkey'] ?? null,
        ]) + [constant("{$prefix}VERIFY_SERVER_CERT") => $settings['sslmode'] === 'verify-full'];
        return [
            'dsn' => "mysql:host=$settings[host];port=$settings[port];dbname=$settings[dbname]",
            'username' => $settings['user'],
            'password' => $settings['password'],
            'options' => $options,
        ];
    }

    /** The last column of the first row, or ''. */
    public function ask(string $sql): string
    {
        $row = self::strictly(fn () => match ($this->handle::class) {
            PDO::class => $this->handle->query($sql)->fetch(PDO::FETCH_NUM),
            mysqli::class => ($result = $this->handle->query($sql)) === true ? [] : $result->fetch_row(),
            Connection::class => ($result = pg_query($this->handle, $sql)) ? pg_fetch_row($result) : [],
        });
        return $row ? (string) end($row) : '';
    }

    /** For mysqli: sends a statement, and does not wait. */
    public function send(string $sql): void
    {
        $this->handle->query($sql, MYSQLI_ASYNC);
    }

    /** @param array<string, string|int> $settings */
    private static function mysqli(array $settings): mysqli
    {
        ['host' => $host, 'port' => $port, 'dbname' => $name, 'user' => $user, 'sslmode' => $mode] = $settings;
        $link = mysqli_init();
        if ($mode !== 'disable') {
            [$key, $certificate] = [$settings['sslkey'] ?? null, $settings['sslcert'] ?? null];
            $link->ssl_set($key, $certificate, $settings['sslrootcert'], null, null);
        }
        $link->real_connect($host, $user, $settings['password'], $name, (int) $port, null, match ($mode) {
            'disable' => 0,
            'require' => MYSQLI_CLIENT_SSL | MYSQLI_CLIENT_SSL_DONT_VERIFY_SERVER_CERT,
            'verify-full' => MYSQLI_CLIENT_SSL | MYSQLI_CLIENT_SSL_VERIFY_SERVER_CERT,
        });
        return $link;
    }

    /** @param array<string, string|int> $settings */
    private static function join(array $settings, string $separator): string
    {
        return urldecode(http_build_query($settings, '', $separator));
    }

    /** Throws everything that the driver has complained of, in one message. */
    private static function strictly(callable $action): mixed
    {
        $complaints = [];
        set_error_handler(function (int $level, string $message) use (&$complaints): void {
            $complaints[] = $message;
        });
        try {
            $result = $action();
        } catch (RuntimeException $error) {
            $complaints[] = $error::class . " {$error->getCode()} {$error->getMessage()}";
        } finally {
            restore_error_handler();
        }
        return $complaints ? throw new RuntimeException(implode("\n", $complaints)) : $result;
    }
}
