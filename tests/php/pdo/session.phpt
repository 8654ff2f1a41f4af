--TEST--
A task has its connection from its first statement until it ends or releases
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

onEach(function (PDO $plain, string $t): void {
    [$db, $other] = [pooled(max: 1, timeout: 1), pooled()];
    $db->release();
    $db->quote('no statement');
    $db->getAttribute(PDO::ATTR_CLIENT_VERSION);
    same([busy($db), values($db), busy($db)], [0, [], 1]);
    same(str_contains(inTask(fn () => thrown(fn () => values($db))->getMessage()), 'release()'), true);

    // Each of these ends only the calling task's session.
    task(fn () => [$db->release(), Lanepool\releaseAll()]);
    same([values($other), busy($db), $db->release(), busy($db), busy($other)], [[], 1, null, 0, 1]);
    $db->exec(set(10));
    thrown(fn () => $db->exec('SELEC 1'));
    Lanepool\releaseAll();
    same([busy($db), busy($other), $db->errorCode(), setting($db)], [0, 0, null, setting($plain)]);

    // An error handler sees the error of the call that it interrupts.
    [$own, $seen] = [new PDO(dsn()), []];
    foreach ([$own, $other] as $it) {
        $it->setAttribute(PDO::ATTR_ERRMODE, PDO::ERRMODE_WARNING);
        set_error_handler(function () use ($it, &$seen): void {
            $seen[] = [$it->errorCode(), $it->errorInfo()];
        });
        [$it->exec('SELEC 1'), $it->query('SELECT * FROM missing'), restore_error_handler()];
    }
    same([count($seen), array_slice($seen, 2)], [4, array_slice($seen, 0, 2)]);

    // Nothing of ours runs between a task's statements.
    if (driver() === 'mysql') {
        $questions = fn () => (int) $db->query("SHOW SESSION STATUS LIKE 'Questions'")->fetchColumn(1);
        $before = $questions();
        [insert($db, 'a'), thrown(fn () => $db->exec('SELEC 1')), one($db, 'SELECT LAST_INSERT_ID()')];
        same($questions() - $before, 4);
    }

    // The reset is sent at once, and not at the next loan.
    if (driver() !== 'sqlite') {
        $lock = pick(null, 'SELECT pg_advisory_lock(10)', "SELECT GET_LOCK('$t', 600)");
        one($db, $lock);
        $db->release();
        one($plain, $lock);
        same($db->getPoolStats()['created'], 1);
    }
});
?>
--EXPECT--
done
