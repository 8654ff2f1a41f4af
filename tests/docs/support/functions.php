<?php

declare(strict_types=1);

function check(string $what, mixed $expected, mixed $actual): void
{
    if ($expected !== $actual) {
        throw new LogicException("$what: " . var_export($actual, true) . ', not ' . var_export($expected, true));
    }
}

function skip(string $reason): never
{
    echo $reason;
    exit(77);
}

/** @return array{string, string, string} the DSN, the user and the password */
function postgres(): array
{
    $dsn = getenv('LANEPOOL_PGSQL_DSN');
    if (!$dsn || !extension_loaded('pdo_pgsql')) {
        skip('it needs PostgreSQL and pdo_pgsql');
    }
    preg_match('/^(.*);user=(.*);password=(.*)$/', $dsn, $parts);
    return array_slice($parts, 1);
}

/** @return array{?string, string, int} the name, the scope and the limit, as the engine has them */
function budget(int $id): array
{
    $entry = Lanepool\inspect($id);
    return [$entry['name'], $entry['scope'], $entry['max_size']];
}

/** @return array{resource, string} a loopback listener, and its address */
function listen(): array
{
    $server = stream_socket_server('tcp://127.0.0.1:0');
    return [$server, 'tcp://' . stream_socket_get_name($server, false)];
}
