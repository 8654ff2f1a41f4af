--TEST--
Init SQL follows every reset, no other statement is set-up, and SQLite's functions are the object's
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

onEach(function (PDO $plain, string $t): void {
    foreach (Lanepool\Mode::cases() as $mode) {
        $db = pooled(mode: $mode, max: 1, init_sql: [set(29) . ' -- a comment', set(30)]);
        task(fn () => [$db->exec(set(31)), same(setting($db), 31)]);
        same(inTask(fn () => setting($db)), 30);

        // A task's first setting is its own.
        $db = inTask(fn () => [$db = pooled(mode: $mode, max: 1), $db->exec(set(32))])[0];
        same(inTask(fn () => setting($db)), setting($plain));
    }

    $db = pooled(max: 1, init_sql: ["INSERT INTO $t (v) VALUES ('init')", 'SELECT 1']);
    same(array_map(fn () => inTask(fn () => count(values($db))), [1, 2, 3]), [1, 2, 3]);

    // The last borrower's settings do not change how it is read, or where it runs.
    if (driver() === 'pgsql') {
        $db = pooled(max: 1, init_sql: ["SET app.a = 'a\\b'", "INSERT INTO $t (v) VALUES ('init')"]);
        $session = inTask(fn () => backend($db));
        foreach (['standard_conforming_strings = off', 'default_transaction_read_only = on'] as $setting) {
            task(fn () => $db->exec("SET $setting"));
            same(inTask(fn () => [one($db, 'SHOW app.a'), backend($db)]), ['a\\b', $session]);
        }
    }

    // In transaction mode a task keeps what it does to the init SQL's temporary table.
    $db = inTransactionMode(max: 1, init_sql: 'CREATE TEMPORARY TABLE scratch AS SELECT 1 AS n');
    task(fn () => [$db->exec('DELETE FROM scratch'), same([busy($db), one($db, 'SELECT n FROM scratch')], [1, false])]);
    same(inTask(fn () => one($db, 'SELECT n FROM scratch')), 1);

    // Without autocommit it leaves no snapshot behind.
    if (driver() === 'mysql') {
        $db = pooled([PDO::ATTR_AUTOCOMMIT => false], max: 1, min: 1, init_sql: "SELECT * FROM $t");
        foreach (['new', 'reset'] as $age) {
            usleep(20_000);
            insert($plain, $age);
            same(inTask(fn () => values($db)), values($plain));
        }
    }

    // A connection whose init SQL fails after a reset is closed, and the next says why.
    $db = pooled(max: 1, init_sql: "SELECT * FROM $t");
    task(fn () => [values($db), $plain->exec("DROP TABLE $t"), $db->exec(set(33))]);
    same(str_contains(thrown(fn () => one($db, 'SELECT 1'))?->getMessage() ?? '', $t), true);
    same(count($db->getPool()), 0);

    if (driver() === 'sqlite') {
        $db = pooled();
        @$db->sqliteCreateFunction('early', fn () => 1);
        same(busy($db), 0);
        $waiting = task(fn () => [one($db, 'SELECT early()'), Fiber::suspend(), one($db, 'SELECT late() + early()')]);
        task(fn () => [@$db->sqliteCreateFunction('late', fn () => 2), @$db->sqliteCreateFunction('early', fn () => 3)]);
        $waiting->resume();
        same([$waiting->getReturn(), one($db, 'SELECT late() + early()')], [[1, null, 5], 5]);

        // A connection that is opened later gets a private method too.
        new class ($db) {
            public function __construct(PDO $db)
            {
                @$db->sqliteCreateFunction('secret', [$this, 'secret'], '0');
                @$db->sqliteCreateFunction('secret', 'abs', '1');
            }

            private function secret(): int
            {
                return 6;
            }
        };
        same(inTask(fn () => one($db, 'SELECT secret() + secret(-1)')), 7);

        $before = memory_get_usage();
        for ($i = 0; $i < 200; $i++) {
            task(fn () => [@$db->sqliteCreateFunction('again', fn () => $i), $db->exec(set(34))]);
        }
        same([one($db, 'SELECT again()'), memory_get_usage() - $before < 20_000], [199, true]);
    }
});
?>
--EXPECT--
done
