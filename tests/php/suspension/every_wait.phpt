--TEST--
A login, a reset, a check, a large request and each part of a large reply suspend
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--INI--
error_reporting=E_ALL & ~E_DEPRECATED
--FILE--
<?php
require __DIR__ . '/all.inc';

onEachGate(function (Suspension\Gate $gate, string $t): void {
    $relay = new Suspension\Relay();
    $large = str_repeat('0123456789', 600_000);
    $db = linked([PDO::ATTR_EMULATE_PREPARES => false], $relay->dsn, max: 2, init_sql: [set(7)]);
    $use = fn () => [setting($db), $db->exec(set(9)), $db->beginTransaction(), insert($db, 'left'), backend($db)];
    $uses = array_map(outcome(...), array_map(launch(...), array_fill(0, 6, $use)));
    same(array_column($uses, 0), array_fill(0, 6, 7));
    same([count(array_unique(array_column($uses, 4))), $relay->accepted], [2, 2]);
    same(values($db), ['a', 'b', 'c']);

    $echo = $db->prepare(pick(null, 'SELECT ?::text', 'SELECT ?'));
    $echo->execute([$large]);
    same($echo->fetchColumn() === $large, true);

    if (driver() === 'mysql') {
        $db = linked([mysqlOption('USE_BUFFERED_QUERY') => false], $relay->dsn);
        $rows = $db->query("SELECT REPEAT(v, 300000) FROM $t ORDER BY id; SELECT REPEAT('z', 300000)");
        same(array_map(fn ($row) => count_chars($row[0], 3), $rows->fetchAll()), ['a', 'b', 'c']);
        same([$rows->nextRowset(), strlen($rows->fetchColumn())], [true, 300000]);
        $rows->closeCursor();
        $rows = $db->query("SELECT REPEAT(v, 300000) FROM $t");
        same([$rows->closeCursor(), values($db)], [true, ['a', 'b', 'c']]);
    } else {
        same($db->query("SELECT v FROM $t")->getColumnMeta(0)['table'], $t);
        same([$db->beginTransaction(), $db->pgsqlLOBUnlink($db->pgsqlLOBCreate()), $db->commit()], [true, true, true]);
    }
    $echo = $rows = $use = $db = null;
    pauseUntil(fn () => $relay->connections() === 0);
    $relay->stop();
});
?>
--EXPECT--
done
