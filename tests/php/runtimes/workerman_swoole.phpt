--TEST--
Workerman on its Swoole loop: the workers keep one limit
--SKIPIF--
<?php
require __DIR__ . '/runtimes.inc';
skipWithout('WORKERMAN', 'SWOOLE');
require __DIR__ . '/../pdo/skipif.inc';
?>
--FILE--
<?php
require __DIR__ . '/load.inc';

onEach(fn (PDO $plain) => checkServer('workerman-swoole', $plain), SERVERS);
?>
--EXPECT--
done
