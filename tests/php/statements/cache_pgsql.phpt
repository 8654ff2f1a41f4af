--TEST--
PostgreSQL's statement cache is bounded, outlasts resets, and keeps nothing else
--SKIPIF--
<?php $needed = ['pgsql']; require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/statements.inc';

onEachLink(function (): void {
    $db = caching(3);
    $select = fn (int ...$all): array => lookups($db, function () use ($db, $all): void {
        array_map(fn (int $n) => same(run($db, "SELECT $n"), [[$n]]), $all);
    });

    // The least recently used goes.
    same($select(1, 2, 3, 1, 4), [1, 4]);
    same(prepared($db), ['SELECT 1', 'SELECT 3', 'SELECT 4']);
    $db->release();
    same($select(3, 4, 1), [3, 0]);

    // A statement that is still open outlasts its entry, but not its loan.
    $open = $db->query('SELECT 1');
    same($select(5, 6, 7), [0, 3]);
    same([$open->execute(), $open->fetchColumn()], [true, 1]);
    same(prepared($db), ['SELECT 1', 'SELECT 5', 'SELECT 6', 'SELECT 7']);
    [$other, $uncached] = [$db->query('SELECT 7'), $db->query('SHOW port')];
    $db->beginTransaction();
    thrown(fn () => $db->exec('SELEC'));
    unset($open, $other, $uncached);
    $db->rollBack();
    $db->release();
    same(prepared($db), ['SELECT 5', 'SELECT 6', 'SELECT 7']);

    // What the program prepares itself goes, and the cache with it.
    $session = backend($db);
    $db->exec('PREPARE mine AS SELECT 8');
    $db->release();
    same([prepared($db), backend($db)], [[], $session]);

    // So it does if a function has done that, at the cost of the connection.
    $db->exec("CREATE OR REPLACE FUNCTION hide() RETURNS void AS 'PREPARE mine AS SELECT 8' LANGUAGE sql");
    $db->release();
    same(lookups($db, fn () => run($db, 'SELECT hide()')), [0, 1]);
    $lock = 'SELECT 1 FROM pg_advisory_lock(' . crc32(table()) . ')';
    one($db, $lock);
    $db->release();
    same(one(new PDO(dsn() . ';options=-clock_timeout=20s'), $lock), 1);
    same(prepared($db), []);

    // An entry that the program has deallocated is prepared again, even in a transaction.
    $select(9);
    $db->exec('DEALLOCATE ' . one($db, "SELECT name FROM pg_prepared_statements WHERE statement = 'SELECT 9'"));
    $db->beginTransaction();
    same([$select(9, 9), $db->commit()], [[1, 1], true]);

    $db = caching(3, [Lanepool\PDO::ATTR_POOL_INIT_SQL => ['PREPARE mine AS SELECT 8']]);
    $session = backend($db);
    $db->release();
    same([one($db, 'EXECUTE mine'), backend($db)], [8, $session]);

    $db = caching(0);
    same([lookups($db, fn () => run($db, 'SELECT 1')), prepared($db)], [[0, 0], []]);
}, ['pgsql']);
?>
--EXPECT--
done
