--TEST--
The time limit bounds the wait, and not the factory
--FILE--
<?php
use OxPHP\Shared\Pool;

$pool = new Pool(function () {
    usleep(60_000);
    return (object) ['id' => 'slow'];
});
echo $pool->acquireTimeout(1)->get()->id, "\n";
?>
--EXPECT--
slow
