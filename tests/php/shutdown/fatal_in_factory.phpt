--TEST--
A fatal error in the factory gives its permit back at once
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$pool = new Pool(fn () => isset($GLOBALS['ending']) ? new stdClass() : fatal(), maxSize: 2);
register_shutdown_function(function () use ($pool) {
    $GLOBALS['ending'] = true;
    echo capacity($pool), "\n";
});
(new Fiber(fn () => $pool->acquire()))->start();
?>
--EXPECTF--
Fatal error: Cannot redeclare %A
2
