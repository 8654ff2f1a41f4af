--TEST--
A task that is thrown into cancels its query, and leaves a clean connection
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/all.inc';

onEachGate(function (Suspension\Gate $gate, string $t): void {
    $stop = new Exception('stop');
    foreach ([false, true] as $emulates) {
        $db = linked([PDO::ATTR_EMULATE_PREPARES => $emulates], max: 1);
        $backend = outcome(launch(fn () => backend($db)));

        // The task goes on with its session, and gets no warning or second exception.
        foreach ([PDO::ERRMODE_EXCEPTION, PDO::ERRMODE_WARNING] as $mode) {
            $db->setAttribute(PDO::ATTR_ERRMODE, $mode);
            foreach (['exec', 'query'] as $method) {
                $update = fn () => $db->$method("UPDATE $t SET v = 'cancelled'");
                $task = $gate->hold(fn () => [$db->exec(set(7)), thrown($update), setting($db), backend($db)]);
                $task->throw($stop);
                same(array_slice(outcome($task), 1), [$stop, 7, $backend]);
                same([$stop->getPrevious(), $gate->waiting(), $db->getAttribute(PDO::ATTR_ERRMODE)], [null, 0, $mode]);
                $gate->open();
            }
        }
        $db->setAttribute(PDO::ATTR_ERRMODE, PDO::ERRMODE_EXCEPTION);

        $task = $gate->hold(fn () => [$db->beginTransaction(), $db->prepare("DELETE FROM $t")->execute()]);
        $task->throw($stop);
        same([outcome($task), $gate->waiting()], [$stop, 0]);
        $gate->open();
        $next = launch(fn () => [$db->inTransaction(), values($db), backend($db)]);
        same(outcome($next), [false, ['a', 'b', 'c'], $backend]);

        // A second exception does not wait for the server's answer.
        $task = $gate->hold(fn () => insert($db, 'twice'));
        $task->throw($first = new Exception('first'));
        $task->throw($second = new Exception('second'));
        same([outcome($task), $first->getPrevious()], [$first, $second]);
        same(outcome(launch(fn () => one($db, "SELECT 'next'"))), 'next');
        $gate->awaitWaiting(0);
        $gate->open();
        same(values($gate->plain), ['a', 'b', 'c']);
    }

    $db = linked(max: 5);
    $gate->close();
    $tasks = array_map(fn () => launch(fn () => insert($db, 'many')), range(1, 5));
    $gate->awaitWaiting(5);
    array_map(fn ($task) => $task->throw($stop), $tasks);
    same([array_map(outcome(...), $tasks), $gate->waiting()], [array_fill(0, 5, $stop), 0]);
    $gate->open();
    same([values($db), $db->getPool()->count()], [['a', 'b', 'c'], 5]);
});
?>
--EXPECT--
done
