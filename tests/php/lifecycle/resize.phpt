--TEST--
Ten are leased; after a shrink to 2 and growth to 4, nothing is made while over the limit
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

foreach (range(1, 10) as $seed) {
    $open = 0;
    $limit = 10;
    $pool = new Pool(function () use (&$open, &$limit): object {
        echo ++$open > $limit ? "over the limit\n" : '';
        return new stdClass();
    }, function () use (&$open): void {
        $open--;
    }, $limit);
    $handles = array_map(fn () => $pool->acquire(), range(1, 10));
    $pool->resize(2);
    $pool->resize($limit = 4);

    mt_srand($seed);
    shuffle($handles);
    foreach ($handles as $handle) {
        $handle->release();
        $pool->tryAcquire();
    }
    echo '[', capacity($pool), "/$open]";
    $pool->close();
}

$pool = new Pool(numbered(), fn () => print "destroy\n", 3);
echo "\n", capacity($pool), "\n";
$pool->resize(1);
echo "limit {$pool->stats()->maxSize()}\n";
show($pool);
?>
--EXPECT--
[4/4][4/4][4/4][4/4][4/4][4/4][4/4][4/4][4/4][4/4]
3
destroy
destroy
limit 1
in use 0, idle 1, waiting 0
destroy
