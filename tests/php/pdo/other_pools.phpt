--TEST--
Shared\Pool and Async\Pool never lend a PDO that is inside a transaction
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

onEach(function (PDO $plain, string $t): void {
    $make = fn () => new PDO(dsn());
    $async = fn (Async\Pool $pool) => fn (Closure $body) => [$body($db = $pool->acquire()), $pool->release($db)][0];
    $shared = new OxPHP\Shared\Pool($make, maxSize: 1);
    $wrapped = new OxPHP\Shared\Pool(fn () => (object) ['db' => $make()], maxSize: 1, socket: fn ($it) => $it->db);
    $lenders = [
        $shared->with(...),
        fn (Closure $body) => [$handle = $shared->acquire(), $body($handle->get())][1],
        fn (Closure $body) => $wrapped->with(fn ($it) => $body($it->db)),
        (new OxPHP\Shared\Pool($make, maxSize: 1, reset: fn () => true))->with(...),
        $async(new Async\Pool($make, max: 1)),
        $async(new Async\Pool($make, beforeRelease: fn () => true, max: 1)),
        (new OxPHP\Shared\Pool(fn () => pooled(), maxSize: 1))->with(...),
    ];
    foreach ($lenders as $i => $lend) {
        foreach ([fn ($db) => $db->beginTransaction(), fn ($db) => $db->exec('BEGIN')] as $begin) {
            $first = $lend(fn ($db) => [$begin($db), insert($db, 'abandoned'), WeakReference::create($db)][2]);
            same($lend(fn ($db) => [$i, $db === $first->get(), $db->inTransaction(), insert($db, 'a')]), [$i, true, false, 1]);
            same([$i, values($plain), $plain->exec("DELETE FROM $t")], [$i, ['a'], 1]);
        }
    }

    // The reset callback comes first, and so may commit.
    $pool = new OxPHP\Shared\Pool($make, reset: fn ($db) => $db->commit());
    $pool->with(fn ($db) => [$db->beginTransaction(), insert($db, 'a')]);
    same(values($plain), ['a']);

    // One that cannot be rolled back is destroyed.
    if (driver() !== 'sqlite') {
        $shared->with(fn ($db) => [$db->beginTransaction(), kill($plain, backend($db))]);
        same($shared->with(values(...)), ['a']);
    }
    // MySQL's error does not say that the statement has opened one.
    if (driver() === 'mysql') {
        $pool = new OxPHP\Shared\Pool(fn () => new PDO(dsn(), options: [PDO::ATTR_AUTOCOMMIT => false]), maxSize: 1);
        $pool->with(fn ($db) => thrown(fn () => $db->exec("INSERT INTO $t (id) SELECT id FROM $t")) && true);
        same($pool->with(fn ($db) => [$db->exec('DO 0'), $db->inTransaction()]), [0, false]);
    }
});
?>
--EXPECT--
done
