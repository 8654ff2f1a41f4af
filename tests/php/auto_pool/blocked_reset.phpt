--TEST--
A reset that waits for a lock does not hold its next borrower up for good
--INI--
lanepool.auto_pool=1
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/drivers.inc';

onEachLink(function (): void {
    if (!$GLOBALS['hasTls']) {
        return;
    }
    [$first, $locker] = [pdo(), pdo([], ';host=localhost;hostaddr=127.0.0.1;sslmode=require')];
    $first->exec('CREATE TEMPORARY TABLE mine (n INT)');
    $locker->exec('BEGIN; LOCK ' . ask($first, 'SELECT pg_my_temp_schema()::regnamespace') . '.mine IN ACCESS SHARE MODE');
    [$session, $first] = [session($first), null];
    same(session(pdo()) !== $session, true);
}, ['pgsql']);
?>
--EXPECT--
done
