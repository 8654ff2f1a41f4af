<?php

declare(strict_types=1);

/** The drivers that can be tested here. */
function drivers(): array
{
    $usable = fn ($name) => extension_loaded("pdo_$name") && dsn($name);
    return array_values(array_filter(['sqlite', 'pgsql', 'mysql'], $usable));
}

/** The tests share the servers, so each has a table of its own, which it may name to a child. */
function table(): string
{
    return getenv('LANEPOOL_TABLE') ?: 't_' . basename(get_included_files()[0], '.php');
}

function dsn(?string $driver = null): string
{
    $driver ??= driver();
    return $driver === 'sqlite'
        ? 'sqlite:' . __DIR__ . '/' . table() . '.sqlite'
        : (string) getenv('LANEPOOL_' . strtoupper($driver) . '_DSN');
}

function driver(): string
{
    return $GLOBALS['driver'];
}

/** Runs `$test` on each database, with a plain PDO and an empty table. */
function onEach(Closure $test, array $only = ['sqlite', 'pgsql', 'mysql']): void
{
    foreach (array_intersect(drivers(), $only) as $GLOBALS['driver']) {
        $plain = new PDO(dsn());
        freshTable($plain);
        $test($plain, table());
    }
    echo "done\n";
}

function freshTable(PDO $db): void
{
    $id = pick('INTEGER PRIMARY KEY', 'SERIAL PRIMARY KEY', 'INT PRIMARY KEY AUTO_INCREMENT');
    $db->exec('DROP TABLE IF EXISTS ' . table());
    $db->exec('CREATE TABLE ' . table() . " (id $id, v VARCHAR(20), b " . pick('BLOB', 'BYTEA', 'BLOB') . ')');
}

function pick(mixed $sqlite, mixed $pgsql, mixed $mysql): mixed
{
    return ${driver()};
}

/** Named arguments are pool options: `pooled(max: 1)`. */
function pooled(array $options = [], mixed ...$pool): Lanepool\PDO
{
    foreach ($pool as $name => $value) {
        $options[constant('Lanepool\PDO::ATTR_POOL_' . strtoupper($name))] = $value;
    }
    return new Lanepool\PDO(dsn(), null, null, $options);
}

function inTransactionMode(array $options = [], mixed ...$pool): Lanepool\PDO
{
    return pooled($options, ...$pool, mode: Lanepool\Mode::Transaction);
}

function one(PDO $db, string $sql): mixed
{
    return $db->query($sql)->fetchColumn();
}

function insert(PDO $db, string $value): int|false
{
    return $db->exec('INSERT INTO ' . table() . " (v) VALUES ('$value')");
}

function values(PDO $db): array
{
    return $db->query('SELECT v FROM ' . table() . ' ORDER BY id')->fetchAll(PDO::FETCH_COLUMN);
}

/** SQL that changes a setting of the session, which setting() reads. */
function set(int $value): string
{
    return pick("PRAGMA cache_size = $value", "SET geqo_threshold = $value", "SET max_error_count = $value");
}

function setting(PDO $db): int
{
    return (int) one($db, pick('PRAGMA cache_size', 'SHOW geqo_threshold', 'SELECT @@max_error_count'));
}

function backend(PDO $db): int
{
    return (int) one($db, pick(null, 'SELECT pg_backend_pid()', 'SELECT CONNECTION_ID()'));
}

/** Has the server end a session, and waits until it has. */
function kill(PDO $plain, int $backend): void
{
    $plain->exec(pick(null, "SELECT pg_terminate_backend($backend)", "KILL $backend"));
    $sessions = pick(null, 'pg_stat_activity WHERE pid', 'information_schema.processlist WHERE id');
    while (one($plain, "SELECT COUNT(*) FROM $sessions = $backend")) {
        usleep(1000);
    }
}

function busy(Lanepool\PDO $db): int
{
    return $db->getPool()->activeCount();
}

/** Runs `$body` in a task of its own, up to its first suspension. */
function task(Closure $body): Fiber
{
    $fiber = new Fiber($body);
    $fiber->start();
    return $fiber;
}

function thrown(Closure $action): ?Throwable
{
    try {
        $action();
    } catch (Throwable $error) {
        return $error;
    }
    return null;
}

/** Runs `$body` in a task of its own to its end, and gives what it returns. */
function inTask(Closure $body): mixed
{
    return task($body)->getReturn();
}

/** Prints a mismatch, and nothing otherwise. */
function same(mixed $actual, mixed $expected): void
{
    if ($actual !== $expected) {
        $line = debug_backtrace()[0]['line'];
        $shown = $actual instanceof Throwable ? $actual->getMessage() : $actual;
        printf("%s, line %d: %s, not %s\n", driver(), $line, json_encode($shown), json_encode($expected));
    }
}
