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
    foreach ([false, ...(getenv('LANEPOOL_TLS_CA') ? [true] : [])] as $tls) {
        [$dsn, , , $options] = $tls ? overTls() : [dsn(), null, null, []];
        $db = new Lanepool\PDO($dsn, null, null, $options + [Lanepool\PDO::ATTR_POOL_MAX => 3]);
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

        foreach ([false, true] as $throws) {
            lock($plain);
            $cancelled = spawn(function () use ($db): void {
                $db->beginTransaction();
                insert($db, 'lost');
                lock($db);
            }, $id);
            sleepUntil(fn () => waitingForLock($plain) === 1);
            Coroutine::cancel($id, $throws);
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
    $sql = pick(null, 'SELECT 1 FROM pg_advisory_lock(' . crc32(table()) . ')', 'SELECT GET_LOCK(?, 50)');
    $first = spawn(function () use ($db, $sql, &$statement): int {
        $statement = $db->prepare($sql);
        $statement->execute(pick(null, [], [table()]));
        return $statement->fetchColumn();
    });
    sleepUntil(fn () => waitingForLock($plain) === 1);
    $second = spawn(fn () => $statement->execute(pick(null, [], [table()])));
    unlock($plain);
    same([$first->pop(), get_debug_type($second->pop())], [1, PDOException::class]);

    // With the attribute off, nothing else runs during a connect or a query.
    $db = pooled(suspend: false);
    same(spawn(fn () => values($db))->length(), 1);
}, SERVERS);
?>
--EXPECT--
done
