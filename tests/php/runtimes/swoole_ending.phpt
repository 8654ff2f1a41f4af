--TEST--
Swoole: however a script ends, its queries are cancelled and change nothing
--SKIPIF--
<?php
require __DIR__ . '/runtimes.inc';
skipWithout('SWOOLE');
require __DIR__ . '/../pdo/skipif.inc';
?>
--FILE--
<?php
require __DIR__ . '/locks.inc';

ignoreLeaksOfChildren();

onEach(function (PDO $plain): void {
    putenv('LANEPOOL_TABLE=' . table());
    $php = [PHP_BINARY, '-n', '-c', php_ini_loaded_file(), '-d', 'extension=' . getenv('LANEPOOL_SWOOLE')];
    // In a coroutine `exit` throws, and nothing catches that here.
    $endings = [
        'exit' => [255, 'Uncaught Swoole\ExitException'],
        'fatal' => [255, 'Cannot redeclare'],
        'event_exit' => [0, '[] in the next loop'],
    ];
    lock($plain);
    foreach ($endings as $how => [$status, $text]) {
        foreach (tlsChoices() as $tls) {
            $command = [...$php, __DIR__ . '/swoole_ending.inc', driver(), $how, "$tls"];
            $child = proc_open($command, [1 => ['pipe', 'w'], 2 => ['redirect', 1]], $pipes);
            $output = stream_get_contents($pipes[1]);
            $isExpected = str_starts_with($output, 'ready to end') && str_contains($output, $text);
            same([$how, proc_close($child), $isExpected ?: $output], [$how, $status, true]);
            pollUntil(fn () => waitingForLock($plain) === 0);
        }
    }
    unlock($plain);
    same(values($plain), []);
}, SERVERS);
?>
--EXPECT--
done
