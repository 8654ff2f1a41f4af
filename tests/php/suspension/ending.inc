<?php

declare(strict_types=1);

// A script that ends in the way that its argument names, while tasks wait at the test's gate or log in.

require __DIR__ . '/all.inc';

[, $how, $driver, $hasTls] = $argv;
$db = linked(max: 3);
$silent = stream_socket_server('tcp://127.0.0.1:0');
$unreachable = linked(more: ';port=' . explode(':', stream_socket_get_name($silent, false))[1]);
$tasks = [
    launch(fn () => insert($db, 'cancelled')),
    launch(fn () => [$db->beginTransaction(), $db->prepare('DELETE FROM ' . table())->execute()]),
];
str_contains($how, 'login') && $tasks[] = launch(fn () => one($unreachable, 'SELECT 1'));
$end = function () use ($how): void {
    stream_set_blocking(STDIN, false);
    pauseUntil(fn () => fgets(STDIN) !== false);
    match (strtok($how, ' ')) {
        'exit' => exit(3),
        'fatal' => fatal(),
        'exception' => throw new Exception('uncaught'),
        'return' => null,
    };
};
if (str_contains($how, 'beside')) {
    spawn($end);
    values($db);
} else {
    $end();
}
