--TEST--
Swoole: auto_pool adds no yield, and takes none away
--INI--
extension=swoole
lanepool.auto_pool=2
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

ini_set('error_log', $log = __DIR__ . '/swoole_auto_pool.errors');

onEach(function (PDO $plain, string $t): void {
    $query = function () use ($t): int {
        $db = new PDO(dsn());
        $db->prepare("INSERT INTO $t (v) VALUES (?)")->execute(['a']);
        return backend($db);
    };
    runWith(0, function () use ($query): void {
        $all = array_map(fn () => spawn($query), range(1, 5));
        same(array_map(fn (Coroutine\Channel $it) => $it->length(), $all), [1, 1, 1, 1, 1]);
        same(count(array_unique(array_map(fn (Coroutine\Channel $it) => $it->pop(), $all))), 1);
    });
    same(count(values($plain)), 5);

    // A coroutine that finds every connection open is refused, and lets no other run.
    runWith(0, function (): void {
        $held = new PDO(dsn());
        $refused = spawn(fn () => new PDO(dsn()));
        same([$refused->length(), get_debug_type($refused->pop())], [1, PDOException::class]);
    });

    // A handle that was pooled before the hooks came on goes on blocking.
    $early = new PDO(dsn());
    runWith(allHooks(), function () use ($early): void {
        same(spawn(fn () => one($early, pick(null, 'SELECT pg_sleep(0.05)', 'SELECT SLEEP(0.05)')))->length(), 1);
    });
    unset($early);

    // Hooked handles wait for one another, and are more than the pool's size.
    if (driver() === 'mysql' || defined('SWOOLE_HOOK_PDO_PGSQL')) {
        runWith(allHooks(), function () use ($plain): void {
            lock($plain);
            $all = array_map(fn () => spawn(function (): bool {
                lock($db = new PDO(dsn()));
                unlock($db);
                return true;
            }), range(1, 5));
            sleepUntil(fn () => waitingForLock($plain) === 5);
            unlock($plain);
            same(array_map(fn (Coroutine\Channel $it) => $it->pop(), $all), [true, true, true, true, true]);
        });
    }
}, SERVERS);
echo substr_count(file_get_contents($log), 'neither pools nor limits'), " line in the log\n";
?>
--EXPECT--
done
1 line in the log
