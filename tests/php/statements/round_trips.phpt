--TEST--
How many round trips a statement takes, as a relay counts them
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/statements.inc';
require __DIR__ . '/Relay.inc';

onEachLink(function (): void {
    $relay = new Lanepool\Tests\Relay();
    $inTransaction = fn (PDO $db) => [$db->beginTransaction(), runFive($db), $db->commit()];
    $failing = fn (PDO $db) => same(thrown(fn () => run($db, 'SELECT missing')) instanceof PDOException, true);

    $db = pdo(NATIVE, $relay->dsn);
    same($relay->count($db, runFive(...), $inTransaction), pick(null, [15, 17], [10, 12]));
    $db = caching(0, more: $relay->dsn);
    same($relay->count($db, runFive(...), $inTransaction, $failing), pick(null, [5, 7, 1], [10, 12, 1]));
    $db = caching(10, more: $relay->dsn);
    same($relay->count($db, runFive(...), runFive(...), $inTransaction), pick(null, [5, 5, 7], [10, 5, 7]));
    if (driver() === 'pgsql') {
        // The server is asked once what the settings are.
        same($relay->count($db, fn () => [$db->exec('SET search_path = public'), runFive($db)]), [7]);
    }
});
?>
--EXPECT--
done
