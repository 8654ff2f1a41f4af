--TEST--
exit in the factory loses no permit
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$pool = new Pool(fn () => isset($GLOBALS['ending']) ? new stdClass() : exit("exit\n"), maxSize: 2);
register_shutdown_function(function () use ($pool) {
    $GLOBALS['ending'] = true;
    echo capacity($pool), "\n";
});
$pool->acquire();
echo "not reached\n";
?>
--EXPECT--
exit
2
