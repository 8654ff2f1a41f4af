--TEST--
A destroy callback that runs as a chore may drop the last reference to its pool
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$pool = new Pool(numbered(), function ($resource) {
    $GLOBALS['pool'] = null;
    announceDestroy($resource);
}, 2, 50);
capacity($pool);
$weak = WeakReference::create($pool);
outlastIdleTimeout(50);
Lanepool\maintain();
var_dump($weak->get());
?>
--EXPECTF--
destroy %d
destroy %d
NULL
