--TEST--
An uncaught exception releases the resource, and the destroy callback runs at the end
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$pool = new Pool(numbered(), fn () => print "destroy\n", 1);
register_shutdown_function(fn () => show($pool));
$pool->with(fn () => throw new RuntimeException('uncaught'));
?>
--EXPECTF--
Fatal error: Uncaught RuntimeException: uncaught in %A
in use 0, idle 1, waiting 0
destroy
