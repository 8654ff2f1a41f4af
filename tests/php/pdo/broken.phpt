--TEST--
A broken connection is replaced, and nothing of its transaction is committed
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

onEach(function (PDO $plain, string $t): void {
    foreach ([PDO::ERRMODE_SILENT, PDO::ERRMODE_WARNING, PDO::ERRMODE_EXCEPTION] as $mode) {
        $plain->exec("DELETE FROM $t");
        $db = pooled([PDO::ATTR_ERRMODE => $mode], max: 1);
        $db->exec(set(60));
        $fails = fn (Closure $call) => $mode === PDO::ERRMODE_EXCEPTION
            ? thrown($call) instanceof PDOException
            : @$call() === false;

        kill($plain, backend($db));
        same($fails(fn () => insert($db, 'not retried')), true);
        same(preg_match('/gone away|killed|terminating|server closed|no connection/', $db->errorInfo()[2]), 1);
        same([count($db->getPool()), setting($db)], [0, 60]);

        $ends = [
            fn () => same($db->rollBack(), true),
            fn () => same(thrown($db->commit(...))?->getCode(), '08006'),
            fn () => same($db->exec('ROLLBACK'), 0),
            fn () => same(thrown(fn () => $db->exec('COMMIT'))?->getCode(), '08006'),
        ];
        foreach ($ends as $i => $end) {
            $i < 2 ? $db->beginTransaction() : $db->exec('BEGIN');
            $statement = $db->prepare("INSERT INTO $t (v) VALUES ('lost')");
            $statement->execute();
            kill($plain, backend($db));
            same($fails($i % 2 ? $statement->execute(...) : fn () => insert($db, 'lost')), true);
            same([count($db->getPool()), $db->inTransaction()], [0, true]);
            same([$fails(fn () => insert($db, 'lost')), $fails($statement->execute(...))], [true, true]);
            same($fails(fn () => $db->prepare("INSERT INTO $t (v) VALUES ('lost')")->execute()), true);
            $end();
            same([$db->inTransaction(), values($db)], [false, []]);
        }

        // The commit is the first to notice.
        $db->beginTransaction();
        insert($db, 'lost');
        kill($plain, backend($db));
        same(thrown(fn () => @$db->commit()) instanceof PDOException, true);
        same([insert($db, 'kept'), values($plain)], [1, ['kept']]);
    }

    // The task's end is the first to notice.
    $db = pooled(max: 1);
    task(fn () => [$db->beginTransaction(), kill($plain, backend($db))]);
    same([count($db->getPool()), values($db)], [0, ['kept']]);
}, ['pgsql', 'mysql']);
?>
--EXPECT--
done
