<?php

// A query that waits for a lock lasts until the test ends it, so no case depends on how long anything takes.

declare(strict_types=1);

// phpcs:disable PSR1.Files.SideEffects -- its functions need the other helpers

require_once __DIR__ . '/../pdo/databases.inc';

const SERVERS = ['pgsql', 'mysql'];

function lockSql(): string
{
    $name = table();
    return pick(null, 'SELECT 1 FROM pg_advisory_lock(' . crc32($name) . ')', "SELECT GET_LOCK('$name', 500)");
}

function lock(PDO $db): void
{
    same((int) one($db, lockSql()), 1);
}

function unlock(PDO $db): void
{
    $name = table();
    $sql = pick(null, 'SELECT pg_advisory_unlock(' . crc32($name) . ')', "SELECT RELEASE_LOCK('$name')");
    same((int) one($db, $sql), 1);
}

/** How many queries the server has waiting for the lock. */
function waitingForLock(PDO $plain): int
{
    return (int) one($plain, pick(
        null,
        'SELECT COUNT(*) FROM pg_locks WHERE NOT granted AND objid = ' . crc32(table()),
        "SELECT COUNT(*) FROM information_schema.processlist WHERE info LIKE 'SELECT GET_LOCK(''" . table() . "''%'",
    ));
}

/** A pooled PDO that verifies its server if `$tls`. Named arguments are pool options. */
function pooledOver(bool $tls, string $more = '', mixed ...$pool): Lanepool\PDO
{
    $authority = getenv('LANEPOOL_TLS_CA');
    $options = [];
    if ($tls && driver() === 'pgsql') {
        $more .= ";sslmode=verify-full;sslrootcert=$authority";
    } elseif ($tls) {
        $options[defined('Pdo\Mysql::ATTR_SSL_CA') ? Pdo\Mysql::ATTR_SSL_CA : PDO::MYSQL_ATTR_SSL_CA] = $authority;
    }
    foreach ($pool as $name => $value) {
        $options[constant('Lanepool\PDO::ATTR_POOL_' . strtoupper($name))] = $value;
    }
    return new Lanepool\PDO(dsn() . $more, null, null, $options);
}

/** Without TLS, and with it if the servers offer it. */
function tlsChoices(): array
{
    return getenv('LANEPOOL_TLS_CA') ? [false, true] : [false];
}

/**
 * Under valgrind: Swoole frees no coroutine that is left asleep, and its workers exit without freeing anything.
 * Each child's log replaces the last, so a bad access has to show in its status.
 */
function ignoreLeaksOfChildren(): void
{
    $options = '--leak-check=no --error-exitcode=99 --suppressions=' . __DIR__ . '/swoole.supp';
    putenv('VALGRIND_OPTS=' . getenv('VALGRIND_OPTS') . " $options");
}

function pollUntil(Closure $condition): void
{
    for ($tries = 0; !$condition(); $tries++) {
        $tries < 8000 || throw new RuntimeException('the condition never held');
        usleep(5000);
    }
}

function isEncrypted(PDO $db): bool
{
    $sql = pick(null, 'SELECT 1, ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()', "SHOW STATUS LIKE 'Ssl_cipher'");
    return (bool) $db->query($sql)->fetchColumn(1);
}
