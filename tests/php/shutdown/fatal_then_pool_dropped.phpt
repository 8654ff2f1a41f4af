--TEST--
After a fatal error, a shutdown function may drop a pool that has pending chores
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$pool = loudPool(2, 20);
register_shutdown_function(function () {
    unset($GLOBALS['pool']);
    outlastIdleTimeout(20);
    Lanepool\maintain();
    echo capacity(new Pool(numbered(), maxSize: 2)), "\n";
});
$pool->acquire();
fatal();
?>
--EXPECTF--
Fatal error: Cannot redeclare %A
2
