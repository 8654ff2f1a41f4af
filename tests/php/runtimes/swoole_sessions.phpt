--TEST--
Swoole: each coroutine has its own session, and its end releases that
--INI--
extension=swoole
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
require __DIR__ . '/../task_local/Counter.inc';

inCoroutines(function (PDO $plain): void {
    $db = pooled(max: 2);
    $default = setting($plain);

    // Settings and transactions stay apart, also from the coroutine that started another.
    $db->exec(set(33));
    $db->beginTransaction();
    insert($db, 'outer');
    same(inCoroutine(fn () => [$db->inTransaction(), setting($db), values($db)]), [false, $default, []]);
    same([$db->inTransaction(), setting($db), values($db)], [true, 33, ['outer']]);
    $db->commit();
    $db->release();

    // Each way of ending rolls back, and serves a waiter although no other code runs.
    $db = pooled(max: 1);
    foreach ([fn () => null, fn () => throw new Exception(), function (): void { exit; }] as $end) {
        $gate = new Coroutine\Channel(1);
        spawn(function () use ($db, $gate, $end): void {
            $db->exec(set(44));
            $db->beginTransaction();
            insert($db, 'lost');
            $gate->pop();
            $end();
        });
        $waiter = spawn(fn () => [values($db), setting($db)]);
        Swoole\Timer::after(1, fn () => $gate->push(true));
        same($waiter->pop(), [['outer'], $default]);
    }

    // The session lasts through the deferred callbacks, also those that came before it.
    inCoroutine(function () use ($db): void {
        Coroutine::defer(fn () => $db->commit());
        $db->beginTransaction();
        insert($db, 'deferred');
    });
    same(inCoroutine(fn () => values($db)), ['outer', 'deferred']);

    // Swoole would switch coroutines at an interrupt, so the end of a task raises none.
    $hasTurned = false;
    $gate = new Coroutine\Channel();
    spawn(fn () => [values($db), $gate->pop()]);
    sleepUntil(fn () => $gate->stats()['consumer_num'] === 1);
    Swoole\Event::defer(function () use (&$hasTurned): void {
        $hasTurned = true;
    });
    $gate->push(true);
    for ($i = 0; $i < 3; $i++) {
        same($hasTurned, false);
    }

    // A coroutine's function may be internal.
    $db = pooled(max: 2);
    $db->exec(set(55));
    Coroutine::join([Coroutine::create($db->exec(...), set(66))]);
    same(setting($db), 55);

    // A fiber in a coroutine is a task too.
    same([inTask(fn () => setting($db)), setting($db)], [$default, 55]);
    $db->beginTransaction();
    same(thrown(fn () => inTask(fn () => values($db)))?->getCode(), '25000');
    Lanepool\releaseAll();
    same(busy($db), 0);

    // The pool's timeout.
    $db = pooled(max: 1, timeout: 20);
    sleepUntil(fn () => !thrown(fn () => values($db)));
    same(inCoroutine(fn () => values($db)) instanceof PDOException, true);

    // Task-local properties.
    $counter = new TaskLocal\Counter();
    $counter->count = 100;
    $counts = array_map(fn (int $times) => spawn(function () use ($counter, $times): int {
        for ($i = 0; $i < $times; $i++) {
            $counter->count++;
            Coroutine::sleep(0.001);
        }
        return $counter->count;
    }), [2, 3]);
    same([$counts[0]->pop(), $counts[1]->pop(), $counter->count], [2, 3, 100]);
});

// Many more coroutines than connections, in both modes.
inCoroutines(function (PDO $plain, string $t): void {
    foreach ([pooled(max: 3), inTransactionMode(max: 3)] as $db) {
        $plain->exec("DELETE FROM $t");
        $all = array_map(fn (int $number) => spawn(function () use ($db, $t, $number): array {
            $db->beginTransaction();
            $db->prepare("INSERT INTO $t (v) VALUES (?)")->execute([$number]);
            Coroutine::sleep(0.001);
            $own = one($db, "SELECT v FROM $t WHERE id = {$db->lastInsertId()}");
            $backend = backend($db);
            $number % 2 ? $db->commit() : $db->rollBack();
            return [(int) $own, $backend];
        }), range(1, 40));
        $results = array_map(fn (Coroutine\Channel $it) => $it->pop(), $all);
        same(array_column($results, 0), range(1, 40));
        same(count(array_unique(array_column($results, 1))) <= 3, true);
        $kept = array_map(intval(...), values($plain));
        sort($kept);
        same($kept, range(1, 39, 2));
    }
}, SERVERS);
?>
--EXPECT--
done
done
