--TEST--
Lanepool\inspect() and metrics() show every kind of pool, and keep a name text
--INI--
lanepool.dir=/nonexistent/lanepool
--FILE--
<?php

require __DIR__ . '/../helpers.inc';

use OxPHP\Shared\Pool;

var_dump(Lanepool\metrics());
$pool = new Pool(numbered(), maxSize: 3);
$held = $pool->acquire();
$pool->with(fn () => null);
$entry = Lanepool\inspect($pool->id());
var_dump($entry['id'] === $pool->id(), $entry['idle_by_thread'] === [getmypid() => 1]);
unset($entry['id'], $entry['idle_by_thread']);
echo json_encode(array_slice($entry, 0, 8)), "\n";

$async = new Async\Pool(fn () => 1, max: 5, name: "a\"\n\0\xff");
$async->deactivate();
echo implode("\n", preg_grep('/^\w+(max_size|breaker_state)/', explode("\n", Lanepool\metrics()))), "\n";
echo json_encode(Lanepool\inspect()), "\n";

$id = $pool->id();
unset($held, $pool);
attempt(fn () => Lanepool\inspect($id));
attempt(fn () => Lanepool\inspect(-1));
?>
--EXPECTF--
string(0) ""
bool(true)
bool(true)
{"type":"Pool","size":2,"in_use":1,"idle":1,"waiting":0,"max_size":3,"rebalance_strategy":"shed","name":null}
oxphp_shared_pool_max_size{pool_id="1"} 3
oxphp_shared_pool_max_size{pool_id="%d",pool="a\"\n\\u{0}\\xff"} 5
oxphp_shared_pool_breaker_state{pool_id="1"} 0
oxphp_shared_pool_breaker_state{pool_id="%d",pool="a\"\n\\u{0}\\xff"} 1
{"by_type":{"Pool":{"count":2,"bytes":%d,"ops":3}}}
ValueError: Lanepool\inspect(): Argument #1 ($id) must be the id of a pool that exists
ValueError: Lanepool\inspect(): Argument #1 ($id) must be the id of a pool that exists
