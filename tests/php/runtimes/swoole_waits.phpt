--TEST--
Swoole: a login, a reset, a large request and reply, and a cancel all yield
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
use Swoole\Coroutine\Socket;

require __DIR__ . '/swoole.inc';

/** A way to the server that coroutines of this process serve. A call through it returns only if each wait yields. */
function relay(): Socket
{
    $listener = new Socket(AF_INET, SOCK_STREAM);
    $listener->bind('127.0.0.1');
    $listener->listen();
    $copy = function (Socket $from, Socket $to): void {
        while (($bytes = $from->recv(65536, -1)) !== false && $bytes !== '' && $to->sendAll($bytes, -1));
        $to->shutdown(STREAM_SHUT_WR);
    };
    Coroutine::create(function () use ($listener, $copy): void {
        while ($client = $listener->accept(-1)) {
            $server = new Socket(AF_INET, SOCK_STREAM);
            $server->connect('127.0.0.1', (int) explode('port=', dsn())[1]);
            Coroutine::create($copy, $client, $server);
            Coroutine::create($copy, $server, $client);
        }
    });
    return $listener;
}

function checkThrough(string $relay, bool $tls, PDO $plain): void
{
    $db = pooledOver($tls, $relay, max: 2, init_sql: [set(7)]);
    $use = fn () => [setting($db), $db->exec(set(9)), $db->beginTransaction(), insert($db, 'left'), backend($db)];
    $uses = array_map(fn (Coroutine\Channel $it) => $it->pop(), array_map(fn () => spawn($use), range(1, 6)));
    same(array_column($uses, 0), array_fill(0, 6, 7));
    same(count(array_unique(array_column($uses, 4))), 2);
    same([values($db), isEncrypted($db)], [[], $tls]);

    $large = str_repeat('0123456789', 600_000);
    $echo = $db->prepare(pick(null, 'SELECT ?::text', 'SELECT ?'));
    $echo->execute([$large]);
    same($echo->fetchColumn() === $large, true);

    lock($plain);
    $cancelled = spawn(fn () => lock($db), $id);
    sleepUntil(fn () => waitingForLock($plain) === 1);
    Coroutine::cancel($id);
    same([get_debug_type($cancelled->pop()), waitingForLock($plain)], [Coroutine\CanceledException::class, 0]);
    unlock($plain);
}

inCoroutines(function (PDO $plain): void {
    $relay = relay();
    foreach (tlsChoices() as $tls) {
        checkThrough(";port={$relay->getsockname()['port']}", $tls, $plain);

        // A login that is cancelled gives its permit back.
        $silent = new Socket(AF_INET, SOCK_STREAM);
        $silent->bind('127.0.0.1');
        $silent->listen();
        $db = pooledOver($tls, ";port={$silent->getsockname()['port']}", max: 1);
        foreach ([false, true] as $throws) {
            $login = spawn(fn () => values($db), $id);
            $accepted = $silent->accept(-1);
            Coroutine::cancel($id, $throws);
            same([get_debug_type($login->pop()), busy($db)], [Coroutine\CanceledException::class, 0]);
        }
    }
    $relay->close();
}, SERVERS);
?>
--EXPECT--
done
