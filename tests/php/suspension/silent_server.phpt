--TEST--
An interrupted task does not wait long for a silent server, and closes its connection
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/all.inc';

onEachGate(function (Suspension\Gate $gate): void {
    $relay = new Suspension\Relay();
    $db = linked(more: $relay->dsn, max: 1);
    $stop = new Exception('stop');
    $next = fn () => outcome(launch(fn () => backend($db)));
    $stages = [
        'login' => fn () => one($db, "SELECT 'late'"),
        'reset' => fn () => one($db, "SELECT 'late'"),
        'request' => fn () => [backend($db), $relay->isSilent = true, $db->exec('--' . str_repeat(' ', 15_000_000))],
        'reply' => fn () => [backend($db), $relay->isSilent = true, one($db, "SELECT 'late'")],
    ];
    $backend = null;
    foreach ($stages as $stage => $body) {
        $relay->isSilent = $stage === 'login' || $stage === 'reset';
        $task = launch($body);
        pauseUntil(fn () => $relay->isSilent);

        $task->throw($stop);
        same([$stage, outcome($task), $stop->getPrevious()], [$stage, $stop, null]);
        $relay->isSilent = false;
        [$before, $backend] = [$backend, $next()];
        same([$stage, is_int($backend), $backend === $before], [$stage, true, false]);
        pauseUntil(fn () => $relay->connections() === 1);
    }

    // A task's trace goes on into the frames of the main flow, here those of a login.
    $relay->isSilent = true;
    spawn(function () use ($relay, &$frames): void {
        $frames = (new Exception())->getTrace();
        $relay->isSilent = false;
    });
    backend(linked(more: $relay->dsn));
    $logins = array_filter($frames, fn ($frame) => $frame['function'] === '__construct');
    same(array_map(fn ($frame) => $frame['args'][0], array_values($logins)), [null]);
    $relay->stop();
});
?>
--EXPECT--
done
