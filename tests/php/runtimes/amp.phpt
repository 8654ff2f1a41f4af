--TEST--
AMPHP: each async() has its own session, and its queries overlap and can be cancelled
--SKIPIF--
<?php
require __DIR__ . '/runtimes.inc';
skipWithout('AMP', 'REVOLT');
require __DIR__ . '/../pdo/skipif.inc';
?>
--FILE--
<?php
use function Amp\async;
use function Amp\delay;
use function Amp\Future\await;

require __DIR__ . '/runtimes.inc';
require __DIR__ . '/locks.inc';

loadAmp();

function delayUntil(Closure $condition): void
{
    for ($tries = 0; !$condition(); $tries++) {
        $tries < 20_000 || throw new RuntimeException('the condition never held');
        delay(0.002);
    }
}

eval(example('function cancellable'));

onEach(function (PDO $plain, string $t): void {
    $db = pooled(max: 3);
    $query = function () use ($db): void {
        lock($db);
        unlock($db);
    };

    // PDO's constructor turns warnings into exceptions, but not another task's.
    $login = async(fn () => values($db));
    same(async(fn () => thrown(fn () => @hex2bin('a')))->await(), null);
    $login->await();

    // AMPHP runs one task after another in the same fiber. Those that do not commit are rolled back.
    $own = await(array_map(fn (int $number) => async(function () use ($db, $t, $number): int {
        same($db->inTransaction(), false);
        $db->beginTransaction();
        insert($db, "$number");
        delay(0.001);
        $own = (int) one($db, "SELECT v FROM $t WHERE id = {$db->lastInsertId()}");
        $number % 2 && $db->commit();
        return $own;
    }), range(0, 29)));
    ksort($own);
    same([$own, count(values($plain))], [range(0, 29), 15]);

    lock($plain);
    $all = array_map(fn () => async($query), range(1, 5));
    delayUntil(fn () => waitingForLock($plain) === 3);
    // A Cancellation ends only the await.
    $error = thrown(fn () => await($all, new Amp\TimeoutCancellation(0.01)));
    same([get_debug_type($error), waitingForLock($plain)], [Amp\CancelledException::class, 3]);
    unlock($plain);
    same(count(await($all)), 5);

    // Through the task's Suspension it ends a query, or a wait for a connection.
    lock($plain);
    $source = new Amp\DeferredCancellation();
    $all = array_map(fn () => async(cancellable(...), $query, $source->getCancellation()), range(1, 5));
    delayUntil(fn () => waitingForLock($plain) === 3);
    $source->cancel();
    same(array_map(get_class(...), Amp\Future\awaitAll($all)[0]) == array_fill(0, 5, $error::class), true);
    delayUntil(fn () => waitingForLock($plain) === 0 && busy($db) === 0);
    unlock($plain);
    same(count(await(array_map(fn () => async($query), range(1, 5)))), 5);
}, SERVERS);
?>
--EXPECT--
done
