--TEST--
A cached statement follows a change of the schema, made through the pool or from outside
--SKIPIF--
<?php $needed = ['pgsql']; require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/statements.inc';

onEachLink(function (): void {
    [$plain, $table] = [pdo(), table()];
    $plain->exec("DROP TABLE IF EXISTS $table; CREATE TABLE $table AS SELECT 1 AS n, 1 AS m");
    $db = caching(10, [Lanepool\PDO::ATTR_POOL_MAX => 2]);
    $all = fn (array $rows): array => lookups($db, fn () => same(run($db, "SELECT * FROM $table"), $rows));
    same([$all([[1, 1]]), $all([[1, 1]])], [[0, 1], [1, 0]]);

    $plain->exec("ALTER TABLE $table ADD w INT DEFAULT 2");
    same([$all([[1, 1, 2]]), $all([[1, 1, 2]])], [[0, 1], [1, 0]]);

    // The transaction keeps what it has done.
    $plain->exec("ALTER TABLE $table DROP w");
    $db->beginTransaction();
    run($db, "UPDATE $table SET n = 2");
    same([$all([[2, 1]]), $all([[2, 1]]), $db->commit()], [[0, 1], [1, 0], true]);
    same(one($plain, "SELECT n FROM $table"), 2);

    $update = fn (string $value): mixed => run($db, "UPDATE $table SET m = ? RETURNING m::text", $value)[0][0];
    same($update('07'), '7');
    $plain->exec("ALTER TABLE $table ALTER m TYPE bigint");
    same($update('5000000000'), '5000000000');

    // The server would take the old type of the parameter without complaint. Another session makes this change.
    inTask(function () use ($db, $table): void {
        $db->beginTransaction();
        $db->exec("ALTER TABLE $table ALTER m TYPE text");
        $db->commit();
    });
    same($update('07'), '07');

    // Nor would it notice a new table that hides the old one.
    $plain->exec("DROP SCHEMA IF EXISTS front_$table CASCADE; CREATE SCHEMA front_$table");
    $db->exec("SET search_path = front_$table, public");
    $all([[2, '07']]);
    inTask(fn () => $db->exec("CREATE TABLE front_$table.$table AS SELECT 3 AS n, 'new' AS m"));
    $all([[3, 'new']]);
    $db->exec('RESET search_path');

    // A wait for a lock that has been cancelled is not begun again.
    $db->exec('SET statement_timeout = 300');
    $all([[2, '07']]);
    $plain->beginTransaction();
    $plain->exec("LOCK $table");
    same(lookups($db, fn () => same(thrown(fn () => $all([]))->getCode(), '57014')), [0, 0]);
    $plain->commit();
    same($all([[2, '07']]), [1, 0]);

    $plain->exec("DROP TABLE $table");
    same(thrown(fn () => $all([]))->getMessage(), thrown(fn () => run($plain, "SELECT * FROM $table"))->getMessage());
}, ['pgsql']);
?>
--EXPECT--
done
