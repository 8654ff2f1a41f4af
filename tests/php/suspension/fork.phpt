--TEST--
A fork child neither takes the reply to its parent's suspended query, nor cancels it
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/all.inc';

onEachGate(function (Suspension\Gate $gate): void {
    $db = linked(max: 2);
    $task = $gate->hold(fn () => values($db));
    foreach ([fn () => same(outcome($task) instanceof PDOException, true), fn () => null] as $inChild) {
        ob_start();
        if (forked()) {
            $inChild();
            same(one($db, "SELECT 'own'"), 'own');
            $task = $inChild = null;
            // A plain PDO would say goodbye on its parent's connection.
            ob_end_flush();
            pcntl_exec('/bin/true');
        }
        same([ob_get_clean(), $gate->waiting()], ["child ended\n", 1]);
    }
    $gate->open();
    same(outcome($task), ['a', 'b', 'c']);
});
?>
--EXPECT--
done
