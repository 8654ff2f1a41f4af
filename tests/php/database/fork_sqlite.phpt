--TEST--
A child leaves the parent's SQLite transaction unharmed
--EXTENSIONS--
pcntl
pdo_sqlite
--FILE--
<?php
require __DIR__ . '/../helpers.inc';
require __DIR__ . '/fork.inc';

$file = tempnam(sys_get_temp_dir(), 'lanepool');
forkInEveryWay("sqlite:$file");
unlink($file);
?>
--EXPECTF--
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
