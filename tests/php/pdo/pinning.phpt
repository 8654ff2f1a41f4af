--TEST--
In transaction mode a transaction, a statement or session state keeps the connection
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

onEach(function (PDO $plain, string $t): void {
    $db = inTransactionMode();
    same([values($db), busy($db)], [[], 0]);
    $holder = task(fn () => [$db->beginTransaction(), insert($db, 'a'), Fiber::suspend(), $db->rollBack(), busy($db)]);
    same([busy($db), $db->inTransaction(), values($db)], [1, false, []]);
    same(thrown($db->commit(...))?->getMessage(), 'There is no active transaction');
    $holder->resume();
    same($holder->getReturn(), [true, 1, null, true, 0]);
    $db->exec('/* raw */ begin');
    same([insert($db, 'a'), values($db), values($plain), busy($db)], [1, ['a'], [], 1]);
    $db->exec('ROLLBACK');
    same(busy($db), 0);

    $statement = $db->prepare("SELECT COUNT(*) FROM $t");
    same(busy($db), 1);
    unset($statement);
    same(busy($db), 0);

    $pins = fn (Closure $action) => inTask(fn () => [thrown($action), busy($db)])[1] === 1;
    same($pins(fn () => $db->exec('SELECT * FROM missing')), false);
    same($pins(fn () => $db->exec('CREATE TEMPORARY TABLE mine (a INT)')), true);
    same($pins(fn () => $db->exec(set(42) . '; SELEC 1')), true);
    if (driver() === 'pgsql') {
        same($pins(fn () => $db->exec("SELECT pg_advisory_lock(1), to_tsquery(random() || ' b c')")), true);
        same($pins(fn () => $db->exec('LISTEN a')), true);
        same($pins(fn () => @$db->pgsqlGetPid()), true);
    }
    same(busy($db), 0);

    // MySQL's error does not say that the statement has opened a transaction.
    if (driver() === 'mysql') {
        $plain->exec("INSERT INTO $t (id) VALUES (100)");
        $db = inTransactionMode([PDO::ATTR_AUTOCOMMIT => false]);
        same([thrown(fn () => $db->exec("INSERT INTO $t (id) VALUES (100)")) !== null, busy($db)], [true, 1]);
    }
});
?>
--EXPECT--
done
