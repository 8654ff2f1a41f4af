--TEST--
Swoole: its preemptive scheduler, callbacks outside coroutines, and a loop that runs at shutdown
--INI--
extension=swoole
swoole.enable_preemptive_scheduler=1
error_reporting=E_ALL & ~E_DEPRECATED
--SKIPIF--
<?php
require __DIR__ . '/runtimes.inc';
skipWithout('SWOOLE');
require __DIR__ . '/../pdo/skipif.inc';
?>
--FILE--
<?php
use Swoole\Coroutine;

require __DIR__ . '/swoole.inc';

/** Starts 8 coroutines on 3 connections. Each computes for long enough to be preempted. */
function startWriters(Lanepool\PDO $db): array
{
    return array_map(fn (int $number) => spawn(function () use ($db, $number): int {
        $db->beginTransaction();
        insert($db, "$number");
        for ($end = hrtime(true) + 25_000_000; hrtime(true) < $end;) {
            $db->inTransaction();
        }
        return (int) one($db, 'SELECT v FROM ' . table());
    }), range(1, 8));
}

function checkWriters(): void
{
    same(array_map(fn (Coroutine\Channel $it) => $it->pop(), startWriters(pooled(max: 3))), range(1, 8));
}

inCoroutines(checkWriters(...), SERVERS);

swoole_async_set(['enable_coroutine' => false]);
Coroutine::create(function (): void {
    checkWriters();
    echo "done at shutdown\n";
});
?>
--EXPECT--
done
done at shutdown
