--TEST--
A timed-out resource is destroyed by the next call into any pool, and is never handed out
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$other = new Pool(numbered());
$held = $other->acquire();
$calls = [
    'acquire' => fn () => $other->acquire(),
    'release' => fn () => $held->release(),
    'stats' => fn () => $other->stats(),
    'id' => fn () => $other->id(),
    'maintain' => fn () => Lanepool\maintain(),
];
$pool = loudPool(1, 20);
foreach ($calls as $name => $call) {
    $pool->acquire();
    outlastIdleTimeout(20);
    echo "$name: ";
    $call();
}

$pool->acquire();
outlastIdleTimeout(20);
$handle = $pool->acquire();
echo "got {$handle->get()->id}\n";
?>
--EXPECT--
acquire: destroy 1
release: destroy 2
stats: destroy 3
id: destroy 4
maintain: destroy 5
destroy 6
got 7
destroy 7
