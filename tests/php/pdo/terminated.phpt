--TEST--
A session that PostgreSQL has ended is not lent, even while its socket is still open
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

onEach(function (PDO $plain): void {
    $await = function (string $condition) use ($plain): void {
        while (!one($plain, "SELECT COUNT(*) FROM $condition")) {
            usleep(1000);
        }
    };
    $db = pooled(max: 1);
    $db->exec('CREATE TEMPORARY TABLE scratch (n INT)');
    [$backend, $schema] = [backend($db), one($db, 'SELECT pg_my_temp_schema()::regnamespace')];
    $db->release();
    $await("pg_stat_activity WHERE pid = $backend AND state = 'idle' AND query LIKE '%DISCARD%'");

    // An exiting backend empties its temporary schema before it closes its socket. This lock stops it there.
    $blocker = new PDO(dsn());
    $blocker->exec("BEGIN; COMMENT ON SCHEMA $schema IS 'locked'");
    $plain->exec("SELECT pg_terminate_backend($backend)");
    $await("pg_locks WHERE pid = $backend AND NOT granted");

    // This attribute names the backend without a query, which the old one would never answer.
    same(str_contains($db->getAttribute(PDO::ATTR_SERVER_INFO), "PID: $backend;"), false);
    $blocker->exec('ROLLBACK');
    same(one($db, 'SELECT 1'), 1);
}, ['pgsql']);
?>
--EXPECT--
done
