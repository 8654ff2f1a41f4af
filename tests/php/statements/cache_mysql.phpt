--TEST--
MySQL's statement cache is bounded, and lasts for one loan
--SKIPIF--
<?php $needed = ['mysql']; require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/statements.inc';

/** How many statements the server has prepared and closed in this session. */
function commands(PDO $db): array
{
    $db->setAttribute(PDO::ATTR_EMULATE_PREPARES, true);
    $counts = $db->query("SHOW SESSION STATUS LIKE 'Com\\_stmt\\_%'")->fetchAll(PDO::FETCH_KEY_PAIR);
    $db->setAttribute(PDO::ATTR_EMULATE_PREPARES, false);
    return [(int) $counts['Com_stmt_prepare'], (int) $counts['Com_stmt_close']];
}

onEachLink(function (): void {
    $db = caching(3);
    $select = fn (int ...$all): array => lookups($db, function () use (&$db, $all): void {
        array_map(fn (int $n) => same(run($db, "SELECT $n"), [[$n]]), $all);
    });
    same([$select(1, 2, 3, 1, 4), commands($db)], [[1, 4], [4, 1]]);
    same($select(3, 4, 1, 2), [3, 1]);
    $db->release();
    same($select(1, 1), [1, 1]);

    // The server prepares a statement again itself after a change from outside.
    freshTable($plain = pdo());
    insert($plain, 'a');
    same(run($db, $all = 'SELECT * FROM ' . table()), [[1, 'a', null]]);
    $plain->exec('ALTER TABLE ' . table() . ' ADD w INT DEFAULT 5, DROP b, ADD x INT DEFAULT 6');
    same(lookups($db, fn () => same(run($db, $all), [[1, 'a', 5, 6]])), [1, 0]);

    $db = caching(0);
    array_map(fn (int $n) => run($db, 'SELECT 1'), range(1, 20));
    same(commands($db), [20, 20]);
}, ['mysql']);
?>
--EXPECT--
done
