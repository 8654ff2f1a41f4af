--TEST--
How many round trips a statement takes, under lanepool.auto_pool
--INI--
lanepool.auto_pool=1
lanepool.auto_pool_statement_cache=10
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/statements.inc';
require __DIR__ . '/Relay.inc';

onEachLink(function (): void {
    $relay = new Lanepool\Tests\Relay();
    $db = pdo(NATIVE, $relay->dsn);
    same($relay->count($db, runFive(...), runFive(...)), pick(null, [5, 5], [10, 5]));
    if (driver() === 'pgsql') {
        $db = null;
        same(count(prepared(pdo(NATIVE, $relay->dsn))), 6);
    }
});
?>
--EXPECT--
done
