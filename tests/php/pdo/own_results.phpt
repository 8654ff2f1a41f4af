--TEST--
Errors are the task's own, and in transaction mode its last results are right or an error
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

function namesTheMode(Closure $read): bool
{
    return str_contains(thrown($read)?->getMessage() ?? '', 'Mode::Transaction');
}

onEach(function (PDO $plain, string $t): void {
    $db = inTransactionMode([PDO::ATTR_ERRMODE => PDO::ERRMODE_SILENT], max: 1, timeout: 1000);
    $db->query('SELECT * FROM missing');
    $error = $db->errorInfo();
    same(str_contains($error[2], 'missing'), true);
    task(function () use ($db): void {
        same($db->errorCode(), null);
        // PDO shows the driver's last text beside an error of its own.
        @$db->getAttribute(PDO::ATTR_CURSOR_NAME);
        same($db->errorInfo(), ['IM001', null, null]);
        $db->exec('SELEC 1');
    });
    same([$db->errorCode(), $db->errorInfo()], [$error[0], $error]);

    $query = pick('SELECT last_insert_rowid()', 'SELECT lastval()', 'SELECT LAST_INSERT_ID()');
    $bySql = fn () => ($db->query($query) ?: null)?->fetchColumn();
    same([insert($db, 'a'), $db->lastInsertId(), $bySql(), values($db), $bySql()], [1, '1', 1, ['a'], 1]);
    task(fn () => same([$db->lastInsertId(), $bySql()], pick(['0', 0], [false, null], ['0', 0])));
    same(namesTheMode($bySql), true);
    same([insert($db, 'b'), inTask(fn () => [insert($db, 'c'), $db->lastInsertId()])], [1, [1, '3']]);
    driver() === 'mysql' ? same($db->lastInsertId(), '2') : same(namesTheMode($db->lastInsertId(...)), true);
    same([insert($db, 'd'), $bySql()], [1, 4]);

    if (driver() === 'mysql') {
        // A row with an id of its own leaves LAST_INSERT_ID() as it was.
        task(fn () => values($db));
        same([$db->exec("INSERT INTO $t (id) VALUES (50)"), namesTheMode($bySql), $db->lastInsertId()], [1, true, '50']);
        same($db->exec("INSERT INTO $t (id) VALUES (50) ON DUPLICATE KEY UPDATE id = LAST_INSERT_ID(id), v = 'e'"), 2);
        same($bySql(), 50);

        $warn = fn () => $db->exec("INSERT IGNORE INTO $t (id) VALUES (50)");
        same([$warn(), one($db, 'SHOW COUNT(*) WARNINGS')], [0, 1]);
        same([$warn(), task(fn () => values($db)) && namesTheMode(fn () => $db->query('SHOW WARNINGS'))], [0, true]);
    }
    if (driver() !== 'pgsql') {
        $count = fn () => one($db, pick('SELECT changes()', null, 'SELECT ROW_COUNT()'));
        same([$db->exec("UPDATE $t SET v = 'x' WHERE id < 3"), $count()], [2, 2]);
        same([$db->exec("UPDATE $t SET v = 'y' WHERE id < 3"), task(fn () => values($db)) && namesTheMode($count)], [2, true]);
    }

    // With room for both, neither loses anything.
    freshTable($plain);
    $db = inTransactionMode(max: 2);
    $tasks = array_map(fn () => task(fn () => [insert($db, 'c'), Fiber::suspend(), $db->lastInsertId()]), [1, 2]);
    same(array_map(fn ($task) => [$task->resume(), $task->getReturn()[2]][1], $tasks), ['1', '2']);
});

// A task that is suspended after an insert keeps no waiter waiting, and costs it no reconnect.
require __DIR__ . '/../fibers/all.inc';
onEach(function (): void {
    [$db, $ids] = [inTransactionMode(max: 1), []];
    foreach ([1, 2, 3] as $_) {
        spawn(function () use ($db, &$ids): void {
            [$db->beginTransaction(), pause(), $db->commit(), insert($db, 'a')];
            $ids[] = $db->lastInsertId();
            while (count($ids) < 3) {
                pause();
            }
        });
    }
    run();
    same($ids, ['1', '2', '3']);
    driver() === 'sqlite' || same($db->getPoolStats()['created'], 1);
});
?>
--EXPECT--
done
done
