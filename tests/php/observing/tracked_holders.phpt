--TEST--
With lanepool.track_holders any pool says since when and where its leases are held
--INI--
lanepool.track_holders=1
--FILE--
<?php
require __DIR__ . '/../helpers.inc';

$pool = loudPool(1);
$handle = $pool->acquire();
attempt(fn () => $pool->acquireTimeout(1));
$handle->release();
var_dump(array_column(Lanepool\inspect($pool->id())['holders'], 'lease'));

$async = new Async\Pool(numbered());
$resource = $async->acquire();
echo Lanepool\inspect($pool->id() + 1)['holders'][0]['lease']['line'], "\n";
--EXPECTF--
OxPHP\Shared\OperationTimeoutException: Pool #%d had no free resource within 1 ms (%s). Held by pid %d for %f s, taken in %stracked_holders.php:5
array(0) {
}
11
destroy 1
