--TEST--
Swoole: queries overlap, and a cancelled one ends on the server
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

inCoroutines(function (PDO $plain): void {
    foreach (tlsChoices() as $tls) {
        $db = pooledOver($tls, max: 3);
        $query = function () use ($db): bool {
            lock($db);
            unlock($db);
            return isEncrypted($db);
        };

        // Three queries are on the server at once, and only a timer ends them.
        lock($plain);
        $all = array_map(fn () => spawn($query), range(1, 5));
        sleepUntil(fn () => waitingForLock($plain) === 3);
        Swoole\Timer::after(1, fn () => unlock($plain));
        same(array_map(fn (Coroutine\Channel $it) => $it->pop(), $all), array_fill(0, 5, $tls));
        sleepUntil(fn () => busy($db) === 0);
        // Only a connection that has been taken from its driver is kept after a session.
        same($db->getPool()->idleCount(), 3);

        foreach ([[false], [true], [false, true], [true, true]] as $cancels) {
            lock($plain);
            $cancelled = spawn(function () use ($db): void {
                $db->beginTransaction();
                insert($db, 'lost');
                lock($db);
            }, $id);
            sleepUntil(fn () => waitingForLock($plain) === 1);
            foreach ($cancels as $throws) {
                Coroutine::cancel($id, $throws);
            }
            same(get_debug_type($cancelled->pop()), Coroutine\CanceledException::class);
            sleepUntil(fn () => waitingForLock($plain) === 0 && busy($db) === 0);
            unlock($plain);
            $all = array_map(fn () => spawn(fn () => [$query(), values($db)]), range(1, 3));
            same(array_map(fn (Coroutine\Channel $it) => $it->pop(), $all), array_fill(0, 3, [$tls, []]));
        }
    }

    // A second coroutine cannot take the reply to a statement that is running.
    $db = pooled();
    lock($plain);
    $first = spawn(function () use ($db, &$statement): int {
        $statement = $db->prepare(lockSql());
        $statement->execute();
        return $statement->fetchColumn();
    });
    sleepUntil(fn () => waitingForLock($plain) === 1);
    $uses = [$statement->execute(...), $statement->fetch(...), $statement->fetchAll(...), $statement->closeCursor(...)];
    foreach ([...$uses, fn () => iterator_to_array($statement), fn () => $statement->bindValue(1, 'a')] as $use) {
        same(get_debug_type(inCoroutine($use)), PDOException::class);
    }
    unlock($plain);
    same($first->pop(), 1);

    // With the attribute off, nothing else runs during a connect or a query.
    $db = pooled(suspend: false);
    same(spawn(fn () => values($db))->length(), 1);
}, SERVERS);
?>
--EXPECT--
done
