--TEST--
Laziness, options, refusals, timeouts, the breaker, and attributes on every connection
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

onEach(function (PDO $plain): void {
    $db = pooled([PDO::ATTR_PERSISTENT => false]);
    $db->setAttribute(PDO::ATTR_CASE, PDO::CASE_UPPER);
    same([$db->inTransaction(), $db->getAttribute(PDO::ATTR_DRIVER_NAME)], [false, driver()]);
    same(count($db->getPool()), 0);
    $options = range($db::ATTR_POOL_MIN, $db::ATTR_POOL_MAX_LIFETIME);
    same(array_map($db->getAttribute(...), $options), [0, 10, 0, null, 30_000, 300_000, 1_800_000]);
    same($db->getAttribute($db::ATTR_POOL_MODE), Lanepool\Mode::Session);
    same(thrown(fn () => $db->setAttribute($db::ATTR_POOL_MAX, 1)) instanceof ValueError, true);
    $db = pooled(min: '2');
    same($db->getPool()->idleCount(), 2);

    $bad = [
        ['max' => 0], ['max' => 'x'], ['min' => 11], ['min' => -1], ['timeout' => 1.5], ['idle_timeout' => -1],
        ['max_lifetime' => []], ['healthcheck_interval' => -1], ['init_sql' => [1]], ['init_sql' => ''],
        ['name' => ''], ['scope' => 'host'], ['credentials' => 'no such function'], ['mode' => 'session'],
        ['max_waiters' => -1], ['leak_threshold' => '5s'],
    ];
    foreach ($bad as $option) {
        $error = thrown(fn () => pooled(...$option));
        same($error instanceof ValueError && stripos($error->getMessage(), key($option) . ' must') > 0, true);
    }
    same(thrown(fn () => pooled([PDO::ATTR_PERSISTENT => true]))?->getCode(), 'HY024');
    same(thrown(fn () => pooled([PDO::ATTR_PERSISTENT => 'key']))?->getCode(), 'HY024');
    same(thrown(fn () => new Lanepool\PDO('odbc:x'))?->getCode(), 'IM002');
    same(thrown(fn () => pooled(min: 1, init_sql: 'SELEC')) instanceof PDOException, true);
    if (driver() === 'sqlite') {
        foreach (['', ':memory:', 'file::memory:', 'file:x?mode=memory'] as $path) {
            same(thrown(fn () => new Lanepool\PDO("sqlite:$path"))?->getCode(), 'HY024');
        }
    }

    // These throw in every error mode.
    $db = pooled([PDO::ATTR_ERRMODE => PDO::ERRMODE_SILENT], max: 1, timeout: 1);
    $version = $db->getAttribute(PDO::ATTR_SERVER_VERSION);
    $holder = task(fn () => [$db->beginTransaction(), Fiber::suspend()]);
    same(thrown(fn () => values($db))?->getCode(), 'HYT00');
    same($db->getAttribute(PDO::ATTR_SERVER_VERSION), $version);
    $holder->resume();
    $db->getPool()->deactivate();
    same(thrown(fn () => values($db))?->getCode(), '08004');
    $db->getPool()->activate();
    same(values($db), []);
    $db->release();
    same(thrown(fn () => $db->getPool()->acquire()) !== null, true);
    same(thrown(fn () => $db->getPool()->release($plain)) !== null, true);
    $db->getPool()->close();
    same(thrown(fn () => values($db))?->getCode(), '08004');

    // On a connection that is in use, on a new one, and on a replacement.
    $db = pooled([PDO::ATTR_CASE => PDO::CASE_UPPER], init_sql: [set(20), set(21)]);
    $look = function () use ($db): void {
        same([$db->query('SELECT 1 AS a')->fetch(), setting($db)], [['A' => '1'], 21]);
        driver() === 'sqlite' || same((bool) $db->getAttribute(PDO::ATTR_EMULATE_PREPARES), driver() === 'pgsql');
    };
    $holder = task(fn () => [$db->beginTransaction(), Fiber::suspend(), $look(), $db->exec(set(22))]);
    $db->setAttribute(PDO::ATTR_DEFAULT_FETCH_MODE, PDO::FETCH_ASSOC);
    $db->setAttribute(PDO::ATTR_STRINGIFY_FETCHES, true);
    $db->setAttribute(PDO::ATTR_EMULATE_PREPARES, driver() === 'pgsql');
    $look();
    $held = $db->prepare('SELECT 1');
    $holder->resume();
    task($look);

    // ATTR_AUTOCOMMIT is the constructor's for every task, and after that each task's own.
    foreach (driver() === 'mysql' ? Lanepool\Mode::cases() : [] as $mode) {
        $plain->exec('DELETE FROM ' . table());
        $db = pooled([PDO::ATTR_AUTOCOMMIT => false], mode: $mode, max: 2);
        $holder = task(fn () => [insert($db, 'a'), Fiber::suspend(), insert($db, 'b')]);
        task(fn () => [$db->setAttribute(PDO::ATTR_AUTOCOMMIT, true), insert($db, 'c'), insert($db, 'd')]);
        task(fn () => [insert($db, 'e'), same((bool) $db->getAttribute(PDO::ATTR_AUTOCOMMIT), false)]);
        $holder->resume();
        same([values($plain), $db->getPoolStats()['created']], [['c', 'd'], 2]);
    }
});
?>
--EXPECT--
done
