<?php

declare(strict_types=1);

// phpcs:disable PSR1.Files.SideEffects -- this is a whole server

use Workerman\Connection\TcpConnection;
use Workerman\Worker;

require __DIR__ . '/runtimes.inc';
require __DIR__ . '/locks.inc';

[, $kind, $driver, $port] = $argv;
$table = table();

// It is made before the workers are forked.
$db = pooled(max: 4, name: "$table $driver $kind", scope: Lanepool\Scope::Host, share: true);

/** The requests with even numbers end inside their transactions. */
function page(Lanepool\PDO $db, string $path): string
{
    if ($path === '/stats') {
        return json_encode($db->getPoolStats()) . "\n";
    }
    try {
        $db->beginTransaction();
        $reply = ['worker' => getmypid(), 'backend' => backend($db)];
        if ($path === '/lock') {
            lock($db);
        } else {
            $number = (int) substr($path, 1);
            insert($db, "$number");
            $reply['own'] = (int) one($db, 'SELECT v FROM ' . table() . " WHERE id = {$db->lastInsertId()}");
            $number % 2 && $db->commit();
        }
    } catch (Throwable $error) {
        $reply = ['error' => $error->getMessage()];
    }
    return json_encode($reply) . "\n";
}

if (str_starts_with($kind, 'swoole')) {
    $server = new Swoole\Http\Server('127.0.0.1', (int) $port, SWOOLE_PROCESS);
    $hooks = $kind === 'swoole-hooked' ? allHooks() : 0;
    $server->set(['worker_num' => 3, 'max_wait_time' => 2, 'hook_flags' => $hooks]);
    $server->on('workerStart', fn () => print "worker ready\n");
    $server->on('request', function (Swoole\Http\Request $request, Swoole\Http\Response $response) use ($db): void {
        $response->end(page($db, $request->server['request_uri']));
    });
    $server->start();
} else {
    loadWorkerman();
    Worker::$command = 'start -q';
    Worker::$pidFile = __DIR__ . "/$table.pid";
    Worker::$logFile = '/dev/null';
    Worker::$stopTimeout = 40;
    $worker = new Worker("http://127.0.0.1:$port");
    $worker->count = 3;
    $worker->reusePort = true;
    $worker->eventLoop = $kind === 'workerman-fiber' ? Workerman\Events\Fiber::class : Workerman\Events\Swoole::class;
    $worker->onWorkerStart = fn () => print "worker ready\n";
    $worker->onMessage = function (TcpConnection $connection, Workerman\Protocols\Http\Request $request) use ($db) {
        $connection->close(page($db, $request->path()));
    };
    Worker::runAll();
}
