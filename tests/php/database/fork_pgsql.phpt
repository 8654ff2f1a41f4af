--TEST--
A child finds a dead socket under a pooled PDO, and leaves the parent's PostgreSQL transaction unharmed
--EXTENSIONS--
pcntl
pdo_pgsql
--SKIPIF--
<?php
getenv('LANEPOOL_PGSQL_DSN') || print 'skip PostgreSQL is not installed';
?>
--FILE--
<?php
require __DIR__ . '/../helpers.inc';
require __DIR__ . '/fork.inc';

showSocketInChild(getenv('LANEPOOL_PGSQL_DSN'));
forkInEveryWay(getenv('LANEPOOL_PGSQL_DSN'));
?>
--EXPECTF--
sockets in the parent: 1
of those, in the child: 0
child ended
child ended
leased: unharmed
child ended
idle: unharmed
Error: %s
PDOException: SQLSTATE[08003]: %s The connection belongs to the parent process
PDOException: SQLSTATE[08003]: %s The connection belongs to the parent process
own
child ended
used: unharmed
child ended
wrapped: unharmed
bool(false)
child ended
persistent: unharmed
child ended
without a pool: harmed
