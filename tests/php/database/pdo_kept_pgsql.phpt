--TEST--
A web server keeps a named Lanepool\PDO's connection to PostgreSQL between requests, unless one crashes
--EXTENSIONS--
pdo_pgsql
--SKIPIF--
<?php
getenv('LANEPOOL_PGSQL_DSN') || print 'skip PostgreSQL is not installed';
?>
--FILE--
<?php
require __DIR__ . '/pdo_kept_client.inc';

showKeptConnections('LANEPOOL_PGSQL_DSN');
?>
--EXPECT--
return: kept
unset: kept
exit: kept
state: kept
crash: replaced
crash in a call: replaced
status 0
