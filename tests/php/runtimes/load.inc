<?php

declare(strict_types=1);

// phpcs:disable PSR1.Files.SideEffects -- its functions need the other helpers

require __DIR__ . '/locks.inc';

/** Sends these requests at once, and gives their connections. */
function request(int $port, array $paths): array
{
    return array_map(function (string $path) use ($port): mixed {
        $socket = stream_socket_client("tcp://127.0.0.1:$port");
        fwrite($socket, "GET /$path HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n");
        return $socket;
    }, $paths);
}

function replies(array $sockets): array
{
    return array_map(function (mixed $socket): mixed {
        while (trim((string) fgets($socket)) !== '');
        $body = (string) fgets($socket);
        return json_decode($body, true) ?? ['error' => $body];
    }, $sockets);
}

function stats(int $port): array
{
    return replies(request($port, ['stats']))[0];
}

/** Has server.inc serve 3 workers' requests on 4 connections, and then stop in the middle of queries. */
function checkServer(string $kind, PDO $plain): void
{
    freshTable($plain);
    $reserved = stream_socket_server('tcp://127.0.0.1:0', flags: STREAM_SERVER_BIND);
    $port = (int) explode(':', stream_socket_get_name($reserved, false))[1];
    $log = __DIR__ . '/' . table() . '.output';
    ignoreLeaksOfChildren();
    putenv('LANEPOOL_TABLE=' . table());
    $swoole = $kind === 'workerman-fiber' ? [] : ['-d', 'extension=' . getenv('LANEPOOL_SWOOLE')];
    $php = [PHP_BINARY, '-n', '-c', php_ini_loaded_file(), ...$swoole];
    $server = proc_open(
        [...$php, __DIR__ . '/server.inc', $kind, driver(), "$port"],
        [1 => ['file', $log, 'w'], 2 => ['redirect', 1]],
        $pipes,
    );
    try {
        pollUntil(fn () => substr_count(file_get_contents($log), 'worker ready') === 3);
        checkRequests($port, $plain);
        lock($plain);
        $sockets = request($port, array_fill(0, 6, 'lock'));
        pollUntil(fn () => waitingForLock($plain) === 4);
    } finally {
        proc_terminate($server);
        // Workerman's master leaves an alarm set, which may go off as PHP ends.
        same(in_array(proc_close($server), [0, SIGALRM], true), true);
        $complaints = preg_grep('/warning|error|exception|deprecated|with status|lanepool:/i', file($log));
        same(preg_grep('/curl_|worker exit timeout|are asleep/', $complaints, PREG_GREP_INVERT), []);
    }
    pollUntil(fn () => waitingForLock($plain) === 0);
    unlock($plain);
}

function checkRequests(int $port, PDO $plain): void
{
    // Four queries are more than one a worker, and the fifth request has to wait.
    lock($plain);
    $sockets = request($port, array_fill(0, 12, 'lock'));
    pollUntil(fn () => waitingForLock($plain) === 4);
    same(stats($port)['in_use'], 4);
    same(waitingForLock($plain), 4);
    unlock($plain);
    $replies = replies($sockets);

    foreach (array_chunk(range(1, 240), 24) as $numbers) {
        $round = replies(request($port, array_map(strval(...), $numbers)));
        same(array_column($round, 'own'), $numbers);
        array_push($replies, ...$round);
    }
    same(array_column($replies, 'error'), []);
    // A connection is replaced only if its recipient had stopped waiting.
    same(count(array_unique(array_column($replies, 'backend'))) <= 4 + stats($port)['unmoved']['undelivered'], true);
    same(count(array_unique(array_column($replies, 'worker'))) > 1, true);
    same(count(values($plain)), 120);
}
