--TEST--
A long lease is reported although the script makes no call into a pool before it ends
--INI--
log_errors=1
error_log=
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$pool = new Pool(numbered(), maxSize: 1, leakThresholdMs: 20);
$pool->with(fn () => outlastIdleTimeout(20));
echo "released\n";
$handle = $pool->acquire();
outlastIdleTimeout(20);
$handle->discard();
echo "discarded\n";
$forgotten = $pool->acquire();
outlastIdleTimeout(20);
echo "end\n";
?>
--EXPECTF--
Lanepool: a lease of pool #%d has been held for %d ms, taken in %sleak_reported_at_its_end.php:7
released
Lanepool: a lease of pool #%d has been held for %d ms, taken in %sleak_reported_at_its_end.php:9
discarded
end
Lanepool: a lease of pool #%d has been held for %d ms, taken in %sleak_reported_at_its_end.php:13
