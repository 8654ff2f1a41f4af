--TEST--
A read timeout cancels its statement, and the loop runs meanwhile
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/all.inc';

onEachGate(function (Suspension\Gate $gate, string $table): void {
    // The second login gets through this relay only if the task is suspended for it.
    $relay = new Suspension\Relay();
    $db = linked(more: $relay->dsn, max: 1);
    $running = fn () => (int) one($gate->plain, "SELECT COUNT(*) FROM information_schema.processlist
        WHERE info LIKE 'DELETE FROM $table%'");
    $gate->plain->exec('BEGIN');
    $gate->plain->exec("DELETE FROM $table");

    $task = launch(function () use ($db, $table): void {
        backend($db);
        ini_set('mysqlnd.net_read_timeout', '1');
        $db->release();
        $db->exec("DELETE FROM $table");
    });
    same(outcome($task)->errorInfo[1], 2006);
    ini_restore('mysqlnd.net_read_timeout');
    pauseUntil(fn () => $running() === 0);
    same([is_int(outcome(launch(fn () => backend($db)))), $relay->accepted], [true, 3]);
    $gate->plain->exec('ROLLBACK');
    $relay->stop();
}, ['mysql']);
?>
--EXPECT--
done
