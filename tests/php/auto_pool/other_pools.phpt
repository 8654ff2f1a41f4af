--TEST--
Lanepool's own pools and the stock drivers' pool leave each other's connections alone
--INI--
lanepool.auto_pool=2
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/drivers.inc';

onEachLink(function (): void {
    // A named pool hangs up the connection of a resource that it destroys.
    $pool = new OxPHP\Shared\Pool(fn () => pdo(), name: 'outer');
    $session = $pool->with(session(...));
    $pool->evict();
    same([stats('in_use'), session(pdo())], [0, $session]);

    // Lanepool\PDO has a budget of its own.
    $own = new Lanepool\PDO(linkDsn(), options: linkOptions());
    same([session($own) !== $session, stats('in_use')], [true, 0]);
});
?>
--EXPECT--
done
