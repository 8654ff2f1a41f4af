--TEST--
An interruption of a BEGIN, of init SQL or of a refill reaches its task, and leaves nothing running
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/all.inc';

onEachGate(function (Suspension\Gate $gate, string $t): void {
    $stop = new Exception('stop');
    $db = linked(max: 1);
    $task = launch(fn () => [backend($db), Fiber::suspend(), thrown($db->beginTransaction(...)), $db->inTransaction()]);
    run();
    $task->resume();
    // MySQL's reply can be there before the driver looks for it.
    $isWaiting = !$task->isTerminated();
    $isWaiting && $task->throw($stop);
    same(array_slice(outcome($task), 2), $isWaiting ? [$stop, false] : [null, true]);

    $db = linked(max: 1, init_sql: "DELETE FROM $t");
    $task = $gate->hold(fn () => backend($db));
    $task->throw($stop);
    same(outcome($task), $stop);
    $gate->awaitWaiting(0);
    $gate->open();
    same(values($gate->plain), ['a', 'b', 'c']);

    // The acquire finds that the pool is below its minimum, and logs in for that first.
    $db = linked(min: 2, max: 4, max_lifetime: 200, healthcheck_interval: 300);
    usleep(700_000);
    $task = launch(fn () => insert($db, 'cancelled'));
    $task->throw($stop);
    same([outcome($task), values($gate->plain)], [$stop, ['a', 'b', 'c']]);
});
?>
--EXPECT--
done
