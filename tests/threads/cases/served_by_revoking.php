<?php

// A sleeping thread's idle socket is hung up for a waiter, and it wakes to a clean pool.

declare(strict_types=1);

namespace Host;

use Closure;
use OxPHP\Shared\Pool;

require __DIR__ . '/../support/all.inc';

$sockets = fn (Closure $open): Pool => pool(
    factory: fn (): Connection => new Connection($open()),
    socket: fn (Connection $connection): mixed => $connection->stream,
);

// The sleeper's dead connection is an object until it wakes, hence 2.
scenario(
    peak: 2,
    main: function () use ($sockets): void {
        $server = stream_socket_server('tcp://127.0.0.1:0');
        add('port', parse_url(stream_socket_get_name($server, false), PHP_URL_PORT));
        start('sleeper');
        $peer = stream_socket_accept($server);
        stream_set_blocking($peer, false);
        await('asleep');
        same(feof($peer), false);

        $pool = $sockets(function () use ($peer): mixed {
            until(fn (): bool => feof($peer));
            return null;
        });
        $handle = $pool->acquire();
        same(value('destroyed'), 0);
        counts($pool, [1, 0, 0]);
        add('served');
        await('refused');
        $handle->discard();
        joinAll();
        same([value('made'), value('destroyed')], [3, 3]);
    },
    sleeper: function () use ($sockets): void {
        $pool = $sockets(fn (): mixed => stream_socket_client('tcp://127.0.0.1:' . value('port')));
        borrow($pool);
        add('asleep');
        await('served');

        same($pool->tryAcquire(), null);
        same(value('destroyed'), 1);
        counts($pool, [1, 0, 0]);
        add('refused');
        same(borrow($pool), 3);
    },
);
