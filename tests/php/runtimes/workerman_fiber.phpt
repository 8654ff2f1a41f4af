--TEST--
Workerman on its Fiber loop: the workers keep one limit
--SKIPIF--
<?php
require __DIR__ . '/runtimes.inc';
skipWithout('WORKERMAN', 'REVOLT');
require __DIR__ . '/../pdo/skipif.inc';
?>
--FILE--
<?php
require __DIR__ . '/load.inc';

onEach(fn (PDO $plain) => checkServer('workerman-fiber', $plain), SERVERS);
?>
--EXPECT--
done
