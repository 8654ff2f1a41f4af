--TEST--
exit in another pool's chore ends an acquire, which gives back what it took
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$pool = loudPool(1);
$pool->acquire();
$other = new Pool(numbered(), fn () => exit("exit\n"), 1, 20);
register_shutdown_function(fn () => show($pool));
$other->acquire();
outlastIdleTimeout(20);
$pool->with(fn () => print "body\n");
echo "not reached\n";
?>
--EXPECT--
exit
in use 0, idle 1, waiting 0
destroy 1
