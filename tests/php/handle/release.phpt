--TEST--
release() is idempotent, makes the handle stale, and runs when the handle is freed
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$pool = new Pool(numbered(), maxSize: 1);
$first = $pool->acquire();
var_dump($first->get() === $first->get());
$first->release();
attempt($first->get(...));

// The same slot is out again: the old handle must not touch it.
$second = $pool->acquire();
$first->release();
$first->discard();
unset($first);
show($pool);
unset($second);
show($pool);
?>
--EXPECT--
bool(true)
OxPHP\Shared\StaleHandleException: The handle has been released
in use 1, idle 0, waiting 0
in use 0, idle 1, waiting 0
