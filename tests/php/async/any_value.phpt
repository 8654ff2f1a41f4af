--TEST--
Any value is a resource, and equal ones may be out at once
--FILE--
<?php
use Async\Pool;
use Lanepool\Scope;

require __DIR__ . '/../helpers.inc';
require __DIR__ . '/async.inc';

function recursive(): array
{
    $array = [1];
    $array[1] = &$array;
    return [$array];
}

$factories = [
    'null' => fn () => null,
    'false' => fn () => false,
    'int' => fn () => -7,
    'float' => fn () => 0.5,
    'NAN' => fn () => NAN,
    'string' => fn () => str_repeat('x', random_int(3, 3)),
    'array' => fn () => range(1, 3),
    'array with NAN' => fn () => [NAN, random_int(1, 1)],
    'recursive array' => recursive(...),
    'stream' => fn () => fopen('php://memory', 'r'),
    'enum' => fn () => Scope::Host,
    'closure' => fn () => fn () => 1,
    'reference' => function &() {
        static $value = 1;
        $value++;
        return $value;
    },
];
foreach ($factories as $kind => $factory) {
    $destroyed = 0;
    $pool = new Pool($factory, function () use (&$destroyed): void {
        $destroyed++;
    }, max: 3);
    for ($round = 0; $round < 2; $round++) {
        $out = [$pool->acquire(), $pool->acquire(), $pool->acquire()];
        array_map($pool->release(...), $out);
    }
    try {
        $pool->release($out[0]);
    } catch (Async\PoolException) {
        echo "$kind: {$pool->idleCount()} idle, ";
    }
    $pool->close();
    echo "$destroyed destroyed\n";
}
// The recursive arrays would count as leaks.
gc_collect_cycles();

echo "-- an equal copy will do, and a changed one will not\n";
$pool = new Pool(fn () => ['id' => random_int(1, 1)]);
$array = $pool->acquire();
$array['id']++;
attempt(fn () => $pool->release($array));
attempt(fn () => $pool->release(['id' => 1]));

echo "-- a closed stream comes back\n";
$pool = new Pool($factories['stream'], beforeRelease: is_resource(...));
fclose($stream = $pool->acquire());
$pool->release($stream);
counts($pool);

echo "-- a callback cannot replace the value\n";
$pool = new Pool(counting(), beforeRelease: function (int &$resource): void {
    $resource = 99;
});
@$pool->release($pool->acquire());
var_dump($pool->acquire());
?>
--EXPECT--
null: 3 idle, 3 destroyed
false: 3 idle, 3 destroyed
int: 3 idle, 3 destroyed
float: 3 idle, 3 destroyed
NAN: 3 idle, 3 destroyed
string: 3 idle, 3 destroyed
array: 3 idle, 3 destroyed
array with NAN: 3 idle, 3 destroyed
recursive array: 3 idle, 3 destroyed
stream: 3 idle, 3 destroyed
enum: 3 idle, 3 destroyed
closure: 3 idle, 3 destroyed
reference: 3 idle, 3 destroyed
-- an equal copy will do, and a changed one will not
Async\PoolException: Resource is not checked out from this pool
nothing thrown
-- a closed stream comes back
0 = 0 idle + 0 active
-- a callback cannot replace the value
int(1)
