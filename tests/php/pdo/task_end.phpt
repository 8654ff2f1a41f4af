--TEST--
However a task ends, its transaction is rolled back
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/databases.inc';
require __DIR__ . '/task_end.inc';

onEach(function (PDO $plain, string $t): void {
    $db = pooled(max: 1);
    foreach ([$db->beginTransaction(...), fn () => $db->exec('BEGIN')] as $begin) {
        $open = fn () => [$begin(), insert($db, 'abandoned')];
        $ends = [
            fn () => task($open),
            fn () => thrown(fn () => task(fn () => [$open(), throw new Exception()])),
            fn () => task(fn () => [$open(), Fiber::suspend()]),
            fn () => [$open(), $db->release()],
            fn () => [$open(), Lanepool\releaseAll()],
            function () use ($open): void {
                task(fn () => [$open(), $self = Fiber::getCurrent(), Fiber::suspend()]);
                gc_collect_cycles();
            },
        ];
        foreach ($ends as $end) {
            $end();
            // This would block if the rollback waited for the pool's next use.
            $plain->exec("DELETE FROM $t WHERE v = 'other'");
            same([busy($db), inTask(fn () => values($db)), $db->getPool()->idleCount()], [0, [], 1]);
        }
        // A statement that outlives the task keeps neither the connection nor the transaction.
        $statement = inTask(fn () => [$open(), $db->prepare("SELECT v FROM $t")])[1];
        same([busy($db), inTask(fn () => values($db))], [0, []]);
    }
});

require __DIR__ . '/../fibers/all.inc';
onEach(abandonOnTheLoop(...));
?>
--EXPECT--
done
done
