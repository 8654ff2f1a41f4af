--TEST--
Errors and insert ids are the task's own
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

onEach(function (PDO $plain): void {
    $db = pooled([PDO::ATTR_ERRMODE => PDO::ERRMODE_SILENT], max: 1);
    $db->query('SELECT * FROM missing');
    $error = $db->errorInfo();
    same(str_contains($error[2], 'missing'), true);
    task(function () use ($db): void {
        same($db->errorCode(), null);
        $db->beginTransaction();
        same($db->errorInfo()[2], null);
        $db->exec('SELEC 1');
    });
    same([$db->errorCode(), $db->errorInfo()], [$error[0], $error]);

    $query = pick('SELECT last_insert_rowid()', 'SELECT lastval()', 'SELECT LAST_INSERT_ID()');
    $bySql = fn () => ($db->query($query) ?: null)?->fetchColumn();
    same([insert($db, 'a'), busy($db), $db->lastInsertId(), busy($db)], [1, pick(0, 1, 0), '1', 0]);
    task(fn () => same([$db->lastInsertId(), $bySql()], pick(['0', 0], [false, null], ['0', 0])));
    task(fn () => same([insert($db, 'b'), $db->lastInsertId()], [1, '2']));
    same([$db->lastInsertId(), $bySql()], pick(['1', 1], [false, null], ['1', 1]));

    $db = pooled();
    $tasks = array_map(fn () => task(fn () => [insert($db, 'c'), Fiber::suspend(), $db->lastInsertId()]), [1, 2]);
    same(array_map(fn ($task) => [$task->resume(), $task->getReturn()[2]][1], $tasks), ['3', '4']);
});
?>
--EXPECT--
done
