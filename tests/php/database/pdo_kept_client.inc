<?php

declare(strict_types=1);

/** Starts PHP's own web server, and shows after which endings it keeps its connection. */
function showKeptConnections(string $dsnVariable): void
{
    $command = [PHP_BINARY, '-n', '-c', php_ini_loaded_file(), '-q', '-S', '127.0.0.1:0', __DIR__ . '/pdo_kept.inc'];
    $server = proc_open($command, [2 => ['pipe', 'w']], $pipes);
    try {
        preg_match('~http://[\d.:]+~', fgets($pipes[2]), $address);
        $ask = fn (string $end): string
            => file_get_contents("$address[0]/?" . http_build_query(['dsn' => $dsnVariable, 'end' => $end]));
        foreach (['return', 'unset', 'exit', 'state', 'crash', 'crash in a call'] as $end) {
            [$first, $second] = [$ask($end), $ask('return')];
            $outcome = $first === $second ? 'kept' : 'replaced';
            echo "$end: ", is_numeric($first) && is_numeric($second) ? $outcome : "$first, $second", "\n";
        }
    } finally {
        // On this signal it shuts down in order.
        proc_terminate($server, 2);
        echo stream_get_contents($pipes[2]);
        echo 'status ', proc_close($server), "\n";
    }
}
