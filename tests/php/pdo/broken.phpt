--TEST--
After a break a task fails as on plain PDO, unless in transaction mode it had no state
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

/** What each call gives after the server has ended the session. */
function afterBreak(PDO $db, PDO $plain, bool $inTransaction): array
{
    $inTransaction && $db->beginTransaction();
    $statement = $db->prepare('SELECT 1');
    kill($plain, backend($db));
    $calls = [fn () => insert($db, 'lost'), $statement->execute(...), fn () => $db->query('SELECT 1')];
    $calls = [...$calls, $db->inTransaction(...), $db->commit(...), $db->rollBack(...), $db->beginTransaction(...)];
    return array_map(function ($call) use ($db) {
        $error = thrown(function () use ($call, &$result) {
            $result = @$call();
        });
        return [$result, $error?->getCode(), $db->errorCode()];
    }, [...$calls, $db->lastInsertId(...), $calls[0]]);
}

/** What statements from before the break give, once the object's attributes have changed. */
function afterNewAttributes(PDO $db, PDO $plain): array
{
    [$unrun, $unread] = [$db->prepare('SELECT 1'), $db->query('SELECT NULL AS a, 1 AS b')];
    kill($plain, backend($db));
    thrown(fn () => @$db->exec('SELECT 1'));
    $db->setAttribute(PDO::ATTR_ERRMODE, PDO::ERRMODE_SILENT);
    $db->setAttribute(PDO::ATTR_ORACLE_NULLS, PDO::NULL_TO_STRING);
    $db->setAttribute(PDO::ATTR_STRINGIFY_FETCHES, true);
    return [$unread->fetch(PDO::FETCH_NUM), @$unrun->execute()];
}

onEach(function (PDO $plain, string $t): void {
    same(afterNewAttributes(new PDO(dsn()), $plain), [['', '1'], false]);
    foreach (Lanepool\Mode::cases() as $mode) {
        same(afterNewAttributes(pooled(mode: $mode), $plain), [['', '1'], false]);
    }

    foreach ([PDO::ERRMODE_SILENT, PDO::ERRMODE_WARNING, PDO::ERRMODE_EXCEPTION] as $mode) {
        $plain->exec("DELETE FROM $t");
        $options = [PDO::ATTR_ERRMODE => $mode];
        $fails = fn (Closure $call) => $mode === PDO::ERRMODE_EXCEPTION
            ? thrown($call) instanceof PDOException
            : @$call() === false;

        $db = pooled($options, max: 1, init_sql: set(60));
        foreach ([false, true] as $inTransaction) {
            $expected = afterBreak(new PDO(dsn(), options: $options), $plain, $inTransaction);
            same(afterBreak($db, $plain, $inTransaction), $expected);
            same([count($db->getPool()), $db->release(), setting($db), $db->release()], [0, null, 60, null]);
        }

        $db = inTransactionMode($options, max: 1, init_sql: set(60));
        $statement = $db->prepare('SELECT 1');
        kill($plain, backend($db));
        same($fails(fn () => insert($db, 'not retried')), true);
        same(preg_match('/gone away|killed|terminating|server closed|no connection/', $db->errorInfo()[2]), 1);
        same([count($db->getPool()), setting($db), $fails($statement->execute(...))], [0, 60, true]);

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

    foreach (Lanepool\Mode::cases() as $mode) {
        // A statement's destructor is the first to notice, and the task has a setting to lose.
        $db = pooled([PDO::ATTR_EMULATE_PREPARES => false], mode: $mode, max: 1);
        [values($db), $db->exec(set(61)), $statement = $db->query('SELECT 1'), kill($plain, backend($db))];
        @$statement = null;
        foreach ([fn () => setting($db), $db->rollBack(...), fn () => setting($db)] as $call) {
            same(thrown(fn () => @$call()) instanceof PDOException, true);
        }
        $db->release();

        // The task's end is the first to notice, or the next loan. Neither raises a warning.
        error_clear_last();
        set_error_handler(fn ($level, $message) => print("$message\n"));
        task(fn () => [$db->beginTransaction(), kill($plain, backend($db))]);
        same(count($db->getPool()), 0);
        kill($plain, inTask(fn () => backend($db)));
        same([values($db), error_get_last()], [['kept'], null]);
        set_error_handler(null);
    }
}, ['pgsql', 'mysql']);
?>
--EXPECT--
done
