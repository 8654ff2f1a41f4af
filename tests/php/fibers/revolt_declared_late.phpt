--TEST--
Revolt is never autoloaded, and runs the health check of a pool that was made before it
--SKIPIF--
<?php require __DIR__ . '/revolt.inc'; skipUnlessRunnable('Revolt'); ?>
--FILE--
<?php
require __DIR__ . '/revolt.inc';
require __DIR__ . '/declared_late.inc';
?>
--EXPECT--
not autoloaded
end
