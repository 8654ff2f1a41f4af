--TEST--
A task of Revolt ends although its fiber is reused
--SKIPIF--
<?php
require __DIR__ . '/../fibers-revolt/revolt.inc';
skipUnlessRunnable();
require __DIR__ . '/skipif.inc';
?>
--FILE--
<?php
require __DIR__ . '/databases.inc';
require __DIR__ . '/task_end.inc';
require __DIR__ . '/../fibers-revolt/all.inc';

onEach(abandonOnTheLoop(...));
?>
--EXPECT--
done
