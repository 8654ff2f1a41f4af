<?php

declare(strict_types=1);

// A script that ends in the way that its argument names, while coroutines query, log in and wait for a connection.

use Swoole\Coroutine;

require __DIR__ . '/../helpers.inc';
require __DIR__ . '/swoole.inc';

[, $driver, $how, $tls] = $argv;
$plain = new PDO(dsn());
$db = pooledOver((bool) $tls, max: 3, name: table() . driver(), scope: Lanepool\Scope::Host);
$silent = stream_socket_server('tcp://127.0.0.1:0');
$unreachable = pooledOver((bool) $tls, ';port=' . explode(':', stream_socket_get_name($silent, false))[1]);

Coroutine::set(['hook_flags' => $tls ? allHooks() : 0]);
Coroutine\run(function () use ($plain, $db, $unreachable, $how): void {
    $db->beginTransaction();
    insert($db, 'lost');
    spawn(fn () => lock($db));
    spawn(fn () => $db->prepare(lockSql())->execute());
    spawn(fn () => values($unreachable));
    sleepUntil(fn () => waitingForLock($plain) === 2);
    spawn(fn () => values($db));
    echo "ready to end\n";
    match ($how) {
        'exit' => exit,
        'fatal' => fatal(),
        'event_exit' => Swoole\Event::exit(),
    };
    Coroutine::yield();
});

// The script goes on after Event::exit(), and may run another loop.
pollUntil(fn () => waitingForLock($plain) === 0);
Coroutine::create(fn () => print json_encode(values(pooled())) . " in the next loop\n");
Swoole\Event::wait();
