--TEST--
Transactions, statements and session state pin, and a typo does not
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

onEach(function (PDO $plain, string $t): void {
    $db = pooled();
    same([values($db), busy($db)], [[], 0]);
    same([$db->beginTransaction(), insert($db, 'a'), busy($db)], [true, 1, 1]);
    task(fn () => same([$db->inTransaction(), values($db)], [false, []]));
    task(fn () => same(thrown($db->commit(...))?->getMessage(), 'There is no active transaction'));
    same([$db->rollBack(), busy($db)], [true, 0]);
    $db->exec('/* raw */ begin');
    same([insert($db, 'a'), values($db), values($plain), busy($db)], [1, ['a'], [], 1]);
    $db->exec('ROLLBACK');
    same(busy($db), 0);

    $statement = $db->prepare("SELECT COUNT(*) FROM $t");
    same(busy($db), 1);
    $run = fn () => thrown(fn () => [$statement->execute(), $statement->fetchAll()])?->getCode();
    task(fn () => same($run(), null));
    task(fn () => [$db->beginTransaction(), same($run(), '25000')]);
    task(fn () => [$db->exec(set(40)), same($run(), '25000')]);
    $db->beginTransaction();
    task(fn () => same($run(), '25000'));
    $db->rollBack();
    // Nor may another task leave a transaction or a setting on this one's connection.
    foreach (['BEGIN', pick('CREATE TEMP TABLE mine (a)', set(41), set(41))] as $sql) {
        $statement = $db->prepare($sql);
        task(fn () => same(thrown($statement->execute(...))?->getCode(), '25000'));
    }
    unset($statement, $run);
    same(busy($db), 0);

    $pins = fn (Closure $action) => task(fn () => [thrown($action), busy($db)])->getReturn()[1] === 1;
    foreach (['SELEC 1', "SELEC * FROM calls;\n", "SELECT 'open", 'CREATE TEMPORARY TABLE ('] as $typo) {
        same([$typo, $pins(fn () => $db->exec($typo))], [$typo, false]);
        same([$typo, $pins(fn () => $db->query($typo))], [$typo, false]);
        same([$typo, $pins(fn () => [thrown(fn () => $db->prepare($typo)->execute())])], [$typo, false]);
    }
    same($pins(fn () => [$db->exec(set(42)), $db->exec('SELEC 1')]), true);
    same($pins(fn () => $db->exec(set(42) . '; SELEC 1')), true);
    same($pins(fn () => $db->exec('CALL p(')), true);
    if (driver() === 'pgsql') {
        same($pins(fn () => $db->exec("SELECT pg_advisory_lock(1), to_tsquery(random() || ' b c')")), true);
        same($pins(fn () => $db->exec('LISTEN a')), true);
        same($pins(fn () => @$db->pgsqlGetPid()), true);
    }
    same(busy($db), 0);
});
?>
--EXPECT--
done
