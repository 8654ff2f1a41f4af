--TEST--
Swoole: a script that ends amid waits and queries leaves nothing behind
--SKIPIF--
<?php
require __DIR__ . '/runtimes.inc';
skipWithout('SWOOLE');
require __DIR__ . '/../pdo/skipif.inc';
?>
--FILE--
<?php
require __DIR__ . '/locks.inc';

onEach(function (PDO $plain): void {
    foreach (['exception' => 255, 'fatal' => 255, 'event_exit' => 0, 'deadlock' => 0] as $how => $expected) {
        putenv('LANEPOOL_TABLE=' . table());
        lock($plain);
        $php = [PHP_BINARY, '-n', '-c', php_ini_loaded_file(), '-d', 'extension=' . getenv('LANEPOOL_SWOOLE')];
        $command = [...$php, __DIR__ . '/swoole_ending.inc', driver(), $how];
        $child = proc_open($command, [1 => ['pipe', 'w'], 2 => ['redirect', 1]], $pipes);
        $output = stream_get_contents($pipes[1]);
        same([$how, proc_close($child), str_contains($output, 'ready to end')], [$how, $expected, true]);
        unlock($plain);
        $db = pooled(max: 2, name: table() . driver(), scope: Lanepool\Scope::Host);
        same([values($db), inTask(fn () => values($db))], [[], []]);
        unset($db);
    }
}, SERVERS);
?>
--EXPECT--
done
