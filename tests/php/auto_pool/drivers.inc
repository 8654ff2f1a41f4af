<?php

declare(strict_types=1);

// phpcs:disable PSR1.Files.SideEffects -- each test needs both the functions and its folder

require_once __DIR__ . '/../pdo/databases.inc';

// Every test has the same servers and so the same pools' names, but a folder of its own.
putenv('LANEPOOL_DIR=' . getenv('LANEPOOL_DIR') . '-' . table() . getmypid());

/** The servers whose every extension is loaded. */
function servers(): array
{
    $isComplete = fn (string $it): bool => extension_loaded($it === 'mysql' ? 'mysqli' : 'pgsql');
    return array_filter(array_diff(drivers(), ['sqlite']), $isComplete);
}

/** Runs `$test` on each server, without and with TLS. */
function onEachLink(Closure $test, array $only = ['pgsql', 'mysql']): void
{
    foreach (array_intersect(servers(), $only) as $GLOBALS['driver']) {
        foreach ([false, true] as $GLOBALS['hasTls']) {
            $test();
        }
    }
    echo "done\n";
}

/** One value of the DSN. */
function part(string $name): string
{
    return preg_match("/[:;]$name=([^;]*)/", dsn(), $found) ? $found[1] : '';
}

function linkDsn(): string
{
    $ca = getenv('LANEPOOL_TLS_CA');
    $tls = ";sslmode=verify-full;channel_binding=require;sslrootcert=$ca;sslcert=$ca.none;sslcrl=$ca.none";
    return dsn() . ($GLOBALS['hasTls'] && driver() === 'pgsql' ? $tls : '');
}

function mysqlOption(string $name): int
{
    return constant(class_exists(Pdo\Mysql::class) ? "Pdo\\Mysql::ATTR_$name" : "PDO::MYSQL_ATTR_$name");
}

function linkOptions(): array
{
    return $GLOBALS['hasTls'] && driver() === 'mysql' ? [mysqlOption('SSL_CA') => getenv('LANEPOOL_TLS_CA')] : [];
}

function pdo(array $options = [], string $more = ''): PDO
{
    return new PDO(linkDsn() . $more, options: $options + linkOptions());
}

function conninfo(): string
{
    return strtr(substr(linkDsn(), strlen('pgsql:')), ';', ' ');
}

/** Named arguments replace those of `real_connect()`. */
function mysqli(mixed ...$arguments): mysqli
{
    $link = mysqli_init();
    $GLOBALS['hasTls'] && $link->ssl_set(null, null, getenv('LANEPOOL_TLS_CA'), null, null);
    $link->real_connect(...$arguments + mysqliArguments());
    return $link;
}

function mysqliArguments(): array
{
    $login = ['hostname' => part('host'), 'username' => part('user'), 'password' => part('password')];
    return $login + ['database' => part('dbname'), 'port' => (int) part('port')];
}

/** A handle of the server's own extension. */
function native(): mysqli|PgSql\Connection|false
{
    return driver() === 'mysql' ? mysqli() : pg_connect(conninfo(), PGSQL_CONNECT_FORCE_NEW);
}

/** A connection from another pool. */
function admin(): PDO
{
    return new PDO(dsn() . ';dbname=' . pick(null, 'template1', 'mysql'));
}

/** The first value that a statement gives on any kind of handle, as text. */
function ask(object $handle, string $sql): ?string
{
    $row = match (true) {
        $handle instanceof PDO => $handle->query($sql)->fetch(PDO::FETCH_NUM),
        $handle instanceof mysqli => ($result = $handle->query($sql)) === true ? [] : $result->fetch_row(),
        default => pg_fetch_row(pg_query($handle, $sql)),
    };
    return isset($row[0]) ? (string) $row[0] : null;
}

function session(object $handle): string
{
    return ask($handle, pick(null, 'SELECT pg_backend_pid()', 'SELECT CONNECTION_ID()'));
}

/** The statistics of the budget that the tests' server, database and user have. */
function stats(string $name): mixed
{
    return pooled(scope: Lanepool\Scope::Host, max: 100)->getPoolStats()[$name];
}

/** The message of the exception or the last warning that `$action` gives. */
function complaint(Closure $action): string
{
    error_clear_last();
    return thrown(fn () => @$action())?->getMessage() ?? error_get_last()['message'] ?? '';
}
