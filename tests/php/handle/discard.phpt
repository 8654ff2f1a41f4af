--TEST--
discard() destroys the resource once, and frees its permit
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$pool = new Pool(numbered(), function ($resource) use (&$handle) {
    announceDestroy($resource);
    attempt($handle->get(...));
    $handle->discard();
    $handle->release();
}, 1);
for ($i = 0; $i < 2; $i++) {
    $handle = $pool->acquire();
    $handle->discard();
}
show($pool);
?>
--EXPECT--
destroy 1
OxPHP\Shared\StaleHandleException: The handle has been released
destroy 2
OxPHP\Shared\StaleHandleException: The handle has been released
in use 0, idle 0, waiting 0
