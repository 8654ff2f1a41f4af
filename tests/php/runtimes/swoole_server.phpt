--TEST--
Swoole: an HTTP server's workers keep one limit
--SKIPIF--
<?php
require __DIR__ . '/runtimes.inc';
skipWithout('SWOOLE');
require __DIR__ . '/../pdo/skipif.inc';
?>
--FILE--
<?php
require __DIR__ . '/load.inc';

onEach(fn (PDO $plain) => checkServer('swoole', $plain), SERVERS);
?>
--EXPECT--
done
