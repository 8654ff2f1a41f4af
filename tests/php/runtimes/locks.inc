<?php

// A query that waits for a lock lasts until the test ends it, so no case depends on how long anything takes.

declare(strict_types=1);

require_once __DIR__ . '/../pdo/databases.inc';

const SERVERS = ['pgsql', 'mysql'];

function lock(PDO $db): void
{
    $name = table();
    $sql = pick(null, 'SELECT 1 FROM pg_advisory_lock(' . crc32($name) . ')', "SELECT GET_LOCK('$name', 50)");
    same((int) one($db, $sql), 1);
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

/** The arguments of a PDO that verifies its server. */
function overTls(): array
{
    $authority = getenv('LANEPOOL_TLS_CA');
    $option = defined('Pdo\Mysql::ATTR_SSL_CA') ? Pdo\Mysql::ATTR_SSL_CA : PDO::MYSQL_ATTR_SSL_CA;
    return driver() === 'pgsql'
        ? [dsn() . ";sslmode=verify-full;sslrootcert=$authority", null, null, []]
        : [dsn(), null, null, [$option => $authority]];
}

function isEncrypted(PDO $db): bool
{
    $sql = pick(null, 'SELECT 1, ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()', "SHOW STATUS LIKE 'Ssl_cipher'");
    return (bool) $db->query($sql)->fetchColumn(1);
}
