--TEST--
Queries of every kind wait on the server at once, and each task gets its own reply
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/all.inc';

onEachGate(function (Suspension\Gate $gate, string $t): void {
    $run = function (PDO $db, string $sql, array $values = [], array $options = []): mixed {
        ($statement = $db->prepare($sql, $options))->execute($values);
        return $statement->fetchColumn();
    };
    $kinds = [
        [fn ($db) => one($db, "SELECT v FROM $t WHERE id = 1"), 'a'],
        [fn ($db) => $run($db, "SELECT v FROM $t WHERE id = ?", [2]), 'b'],
        [fn ($db) => $run($db, "SELECT v FROM $t WHERE id = 3", [], [PDO::ATTR_CURSOR => PDO::CURSOR_SCROLL]), 'c'],
        [fn ($db) => $db->exec("UPDATE $t SET b = 'x' WHERE id < 3"), 2],
        [fn ($db) => [$db->beginTransaction(), insert($db, 'd'), (int) $db->lastInsertId() > 3, $db->rollBack()],
            [true, 1, true, true]],
        [fn ($db) => thrown(fn () => one($db, "SELECT (SELECT id FROM $t)"))->errorInfo[0], '21000'],
    ];
    foreach ([[false, Lanepool\Mode::Session], [true, Lanepool\Mode::Transaction]] as [$emulates, $mode]) {
        $gate->plain->exec("UPDATE $t SET b = NULL");
        $db = linked([PDO::ATTR_EMULATE_PREPARES => $emulates], max: count($kinds), mode: $mode);
        $gate->close();
        $tasks = array_map(fn ($kind) => launch(fn () => $kind[0]($db)), [...$kinds, $kinds[0]]);
        $gate->awaitWaiting(count($kinds));
        same($db->getPoolStats()['waiting'], 1);
        $gate->open();
        same(array_map(outcome(...), $tasks), [...array_column($kinds, 1), 'a']);
    }

    // The main flow is a task too.
    $gate->close();
    spawn(fn () => [$gate->awaitWaiting(1), $gate->open()]);
    same(values($db), ['a', 'b', 'c']);
});
?>
--EXPECT--
done
