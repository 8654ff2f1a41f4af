--TEST--
The set-up reaches every connection, and pins none
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

onEach(function (PDO $plain): void {
    $ways = [
        fn ($db) => $db->exec(set(31)),
        fn ($db) => $db->query(set(31)),
        fn ($db) => $db->prepare(set(31))->execute(),
    ];
    if (driver() === 'mysql') {
        $ways[] = function ($db): void {
            $statement = $db->prepare('SET max_error_count = ?');
            $statement->bindValue(1, 31, PDO::PARAM_INT);
            $statement->execute();
        };
    }
    foreach ($ways as $way) {
        $db = pooled([PDO::ATTR_EMULATE_PREPARES => false], init_sql: set(29));
        $db->exec(set(30));
        $way($db);
        same(busy($db), 0);
        $held = $db->prepare('SELECT 1');
        task(fn () => same([setting($db), count($db->getPool())], [31, 2]));
        // A later change is the task's own, and the set-up comes back.
        task(fn () => [$db->exec(set(32)), same([setting($db), busy($db)], [32, 2])]);
        task(fn () => same(setting($db), 31));
    }

    $db = pooled();
    task(fn () => $db->exec(set(33)));
    same(setting($db), setting($plain));

    // One that failed is not replayed.
    $db = pooled();
    same(thrown(fn () => $db->exec(pick('PRAGMA cache_size = = 1', 'SET a b c', 'SET a b c'))) !== null, true);
    same(busy($db), 0);
    task(fn () => same(values($db), []));

    if (driver() === 'sqlite') {
        $db = pooled();
        @$db->sqliteCreateFunction('early', fn () => 1);
        values($db);
        @$db->sqliteCreateFunction('late', fn () => 2);
        same(busy($db), 0);
        $held = $db->prepare('SELECT 1');
        task(fn () => same(one($db, 'SELECT early() + late()'), 3));
        task(fn () => [@$db->sqliteCreateFunction('own', fn () => 4), same(one($db, 'SELECT own()'), 4)]);
        task(fn () => same(thrown(fn () => one($db, 'SELECT own()')) !== null, true));
    }
});
?>
--EXPECT--
done
