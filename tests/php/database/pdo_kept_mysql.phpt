--TEST--
A web server keeps a named Lanepool\PDO's connection to MariaDB between requests, unless one crashes
--EXTENSIONS--
pdo_mysql
--SKIPIF--
<?php
getenv('LANEPOOL_MYSQL_DSN') || print 'skip MariaDB is not installed';
?>
--FILE--
<?php
require __DIR__ . '/pdo_kept_client.inc';

showKeptConnections('LANEPOOL_MYSQL_DSN');
?>
--EXPECT--
return: kept
unset: kept
exit: kept
state: kept
crash: replaced
crash in a call: replaced
status 0
